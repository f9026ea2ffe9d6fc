"""The engine for OpenAI-compatible servers, against a stand-in on loopback."""

import json
import logging
import socket
import threading
import traceback
from contextlib import ExitStack
from dataclasses import asdict

import anyio
import pytest

from secondread.engines.base import Generate, ModelError, Score
from secondread.engines.endpoint import Abilities, Endpoint, EndpointEngine, client, engine, forms, probe
from secondread.engines.pool import Pool
from secondread.prompts import built_in
from secondread.quartz.method import Quartz
from secondread.quartz.questions import pairs_pattern
from secondread.quartz.settings import Settings
from secondread.records import Dialogue, Turn
from tests.stand_in import Raw, StandIn, complaint

KEY = "sk-live-0123456789abcdef"
CALL = Generate("pain is sharp", 9)
SCALE = ("1", "9", "10")


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(StandIn(**options))


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the client would have slept."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)
        await anyio.lowlevel.checkpoint()

    monkeypatch.setattr(client, "sleep", sleep)
    return asked


def ask(server, *requests, **changes):
    return Pool(locate=lambda _: server.endpoint(**changes)).ask("stand-in", requests)


def in_turn(*responses):
    """For `says`: these, one after the other, to any prompt but the probe's."""
    left = iter(responses)
    return lambda prompt: None if "France" in prompt else next(left, None)


def failure(action):
    with pytest.raises(ModelError) as caught:
        action()
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    ("host", "remote"),
    [
        *((host, False) for host in ("LocalHost:80", "127.0.0.2", "[::1]:8000")),
        *((host, True) for host in ("10.0.0.1", "localhost.example.org", "127.0.0.1.example.org", "gpu_box")),
    ],
)
def test_anything_but_loopback_is_remote(host, remote):
    assert Endpoint("e", f"http://{host}/v1", "m").is_remote == remote


def test_settings_are_taken_as_people_paste_them_and_the_key_is_in_neither_repr_nor_revision():
    pasted = Endpoint("e", " http://localhost/v1/chat/completions/ ", " m ", f"Bearer {KEY}\n")
    assert pasted == Endpoint("e", "http://localhost/v1", "m", KEY)
    assert KEY not in repr(pasted)
    assert pasted.revision == Endpoint("f", pasted.url, "m").revision != Endpoint("e", pasted.url, "n").revision


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": f"http://me:{KEY}@localhost/v1", "key": ""}, "no key"),
        ({"url": f"http://localhost/v1?key={KEY}", "key": ""}, "no key"),
        ({"url": f"http://localhost/{KEY}/v1"}, "no key"),
        *(({"url": url}, "must look like") for url in ("localhost:8080", "http://localhost:99999", "http://[1]/")),
        ({"key": f"{KEY} é"}, "Copy it again"),
        ({"model": KEY}, "Give the name"),
        ({"concurrency": 0}, "above zero"),
    ],
)
def test_a_setting_that_cannot_work_is_named_and_not_repeated(change, cause):
    settings = {"name": "e", "url": "http://localhost/v1", "model": "m", "key": KEY} | change
    assert cause in failure(lambda: Endpoint(**settings))


@pytest.mark.parametrize("dialect", ["structured_outputs", "grammar", "json_schema"])
def test_the_constraint_that_a_server_obeys_holds_an_order_of_any_length(serve, dialect):
    server = serve(obeys=dialect, says=in_turn("C A B", *["G F E D C B A"] * 2))
    found = probe(serve(obeys=dialect).endpoint())
    assert found == Abilities(20, dialect, context=2000, cuts_prompts=False, counts_tokens=True)
    replies = ask(
        server, Generate("1", 9, order=tuple("ABC")), Generate("2", 21, order=tuple("ABCDEFG")), concurrency=1
    )
    assert [reply.text for reply in replies] == ["C A B", "G F E D C B A"]


def test_the_probe_is_not_fooled_by_a_server_that_ignores_settings_and_cuts_prompts(serve):
    found = asdict(probe(serve(obeys="", logprobs=False, cuts=True).endpoint()))
    assert found == asdict(Abilities(context=2000, cuts_prompts=True, counts_tokens=True))
    assert json.loads(json.dumps(found))["refused"] == []


def test_the_probe_says_what_to_put_right(serve):
    server, lone = serve(key=KEY, models=("keeps-1", "keeps-2")), serve()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for cause, endpoint in {
            "Start the server": server.endpoint(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"),
            "refused the API key": lone.endpoint(url=server.url, key=KEY + "0"),
            "needs an API key": server.endpoint(key=""),
            "It serves keeps-1 and keeps-2.": server.endpoint(model="other"),
            "It serves keeps-2.": lone.endpoint(model="other"),
            f"Use {server.url}.": server.endpoint(url=server.url.removesuffix("/v1")),
            "does not answer as an OpenAI-compatible": server.endpoint(url=f"{server.url}/home"),
        }.items():
            assert cause in failure(lambda endpoint=endpoint: probe(endpoint))


def test_every_sampling_value_is_sent_except_those_that_a_server_rejects(serve):
    server = serve(rejects=("max_tokens", "repeat_penalty", "chat_template_kwargs"))
    [reply] = ask(server, Generate("pain is sharp<|im_end|>", 2))
    assert (reply.text, reply.unfinished, reply.reply_tokens) == ("pain is", True, 2)
    assert server.requests[-1] == {
        "model": "keeps-2", "messages": [{"role": "user", "content": "pain is sharp< |im_end|>"}], "stream": False,
        "max_completion_tokens": 2, "temperature": 0, "top_p": 1, "seed": 0,
        "frequency_penalty": 0, "presence_penalty": 0, "repetition_penalty": 1,
    }  # fmt: skip


def test_only_so_many_requests_are_in_flight_and_replies_come_as_they_finish(serve):
    together, others_done, busy, most = threading.Barrier(3), threading.Event(), set(), []

    def says(prompt):
        if prompt.isdigit():
            busy.add(prompt)
            most.append(len(busy))
            if prompt < "3":
                together.wait(10)
            if prompt == "0":
                others_done.wait(10)
            busy.remove(prompt)

    order = []
    for index, _ in EndpointEngine(serve(says=says).endpoint(concurrency=3)).generate(
        [Generate(str(n), 5) for n in range(9)]
    ):
        order.append(index)
        if len(order) == 8:
            others_done.set()
    assert (max(most), order[-1], sorted(order)) == (3, 0, list(range(9)))


def test_passing_failures_are_retried_after_the_pause_that_the_server_asks_for(serve, pauses):
    dated = {"Date": "Wed, 21 Oct 2015 07:28:00 GMT", "Retry_After": "Wed, 21 Oct 2015 07:28:40 GMT"}
    troubles = [complaint(429, "", Retry_After="7"), complaint(503, "", **dated), complaint(408, "", Retry_After="?")]
    server = serve(says=in_turn(*troubles, Raw(0), Raw(502), Raw(500), Raw(200, '{"choices": [')))
    assert ask(server, CALL)[0].text == "pain is sharp."
    assert pauses[:2] == [7, 40]
    assert pauses[2:] == pytest.approx([4, 1, 2, 1, 2], rel=0.25)


def test_a_rate_limit_holds_back_the_other_senders(serve, monkeypatch):
    pausing, seen = threading.Event(), []

    def says(prompt):
        if prompt == "0" and not pausing.is_set():
            return complaint(429, "", Retry_After="5")
        if prompt == "1":
            pausing.wait(10)
        return None

    async def sleep(seconds):
        pausing.set()
        while not seen:
            await anyio.sleep(0.001)
        await anyio.sleep(0.02)  # Lets a sender that is not held back show itself.
        seen.append(sorted(filter(str.isdigit, server.prompts)))

    monkeypatch.setattr(client, "sleep", sleep)
    server = serve(says=says)
    for index, _ in EndpointEngine(server.endpoint(concurrency=2)).generate([Generate(str(n), 5) for n in range(3)]):
        seen.append(index)
    assert seen[:2] == [1, ["0", "1"]]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (complaint(429, KEY), "stays busy"),
        (complaint(429, "", Retry_After="86400"), "86,400 seconds"),
        (complaint(401, KEY), "refused the API key"),
        (complaint(404, KEY), "Check that it still serves keeps-2"),
        (Raw(0), "broke off"),
    ],
)
def test_a_failure_that_no_request_would_escape_ends_the_run(serve, response, cause):
    server = serve(key=KEY)
    server.says = lambda _: response if CALL.prompt in server.prompts else None
    assert cause in failure(lambda: ask(server, CALL, Generate("rash is red", 9)))


def test_one_bad_request_spares_its_batch_and_nothing_secret_is_told_or_logged(serve, caplog):
    caplog.set_level(logging.DEBUG)
    responses = {
        "Dupont 400": complaint(400, f"Bad input from {KEY}: Dupont"),
        "Dupont 500": complaint(500, "Dupont"),
        "Dupont 200": Raw(200, "<html>Dupont"),
        "Dupont echo": f"Your key is {KEY}",
        "Dupont filter": Raw(200, {"choices": [{"message": {"content": "Du"}, "finish_reason": "content_filter"}]}),
    }
    requests = [Generate(prompt, 9) for prompt in (*responses, "Dupont " * 2001)]
    assert [reply.error or reply.text for reply in ask(serve(key=KEY, says=responses.get), *requests, CALL)] == [
        "the server failed this request (HTTP 400)",
        "the server failed this request (HTTP 500)",
        "its reply could not be read",
        "Your key is …",
        "the server’s content filter stopped the reply",
        "the input is too long for the model’s limit of 2,000 tokens",
        "pain is sharp.",
    ]
    assert "HTTP" in caplog.text
    assert KEY not in caplog.text
    assert "Dupont" not in caplog.text


def test_the_probe_quotes_a_server_briefly_and_without_any_part_of_the_key(serve):
    server = serve(key=KEY, says=lambda _: complaint(400, f"No template for {KEY} or sk-live***cdef" + " at all" * 99))
    message = failure(lambda: probe(server.endpoint()))
    assert "No template for … or … at all" in message
    assert len(message) < 320


def test_a_dialogue_follows_neither_a_redirect_nor_a_proxy(serve, monkeypatch):
    elsewhere = serve()
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(says=in_turn(Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"})))
    assert "redirects" in failure(lambda: ask(server, CALL))
    assert (elsewhere.headers, server.headers[-1]["Authorization"]) == ([], None)


def test_a_server_that_trickles_times_out(serve):
    def trickle():
        while not server.closing.wait(0.005):
            yield " "

    server = serve(says=lambda _: Raw(200, trickle()))
    assert "did not reply within 0.05 seconds" in failure(lambda: probe(server.endpoint(timeout=0.05)))


def test_raising_from_waiting_abandons_a_server_that_hangs(serve, monkeypatch):
    def waiting():
        if CALL.prompt in server.prompts:
            raise InterruptedError

    monkeypatch.setattr(engine, "_BEAT", 0.005)
    server = serve(says=lambda prompt: None if "France" in prompt else Raw(server.closing.wait() and 0))
    with pytest.raises(InterruptedError):
        list(EndpointEngine(server.endpoint(concurrency=1), waiting).generate([CALL, Generate("rash is red", 9)]))
    assert server.prompts[-1] == CALL.prompt


def test_a_prompt_that_the_server_cuts_is_an_error_and_few_calls_go_to_finding_out(serve):
    server = serve(cuts=True, context=600)
    requests = [Generate(f"{n} " * words, 5) for n, words in enumerate([590, 500, 400, 601])]
    replies = ask(server, *requests, concurrency=1)
    assert [bool(reply.text) for reply in replies] == [True, True, True, False]
    assert "read only 600 tokens" in replies[-1].error
    assert sum(prompt[0].isdigit() for prompt in server.prompts) == 6


@pytest.mark.parametrize(
    "said", ["<think>Hmm.</think> Fine.", "Hmm.</think> Fine.", {"content": "Fine.", "reasoning_content": "Hmm."}]
)
def test_reasoning_is_given_room_and_left_out(serve, said):
    server = serve(says=lambda prompt: "<think>" + "Hmm " * 2000 if prompt == "hard" else said)
    plain, hard = ask(server, Generate("easy", 1), Generate("hard", 1))
    assert (plain.text, hard.error) == ("Fine.", "the model spent all its tokens on reasoning")


@pytest.mark.parametrize(
    ("options", "steps", "obeys", "expected"),
    [
        (("Yes", "No", "yes"), [{"Yes": 0.5, " Yes": 0.1, "No": 0.2, "Not": 0.1, "N": 0.05}], "", (0.6, 0.2, 0)),
        (("Yes", "No"), [{"**": 0.5, "No": 0.1}, {"Yes": 0.8, "No": 0.2}], "", (0.4, 0.2)),
        (("Oui", "Non"), [{"Non": 0.5, "O": 0.4}, {"ui": 0.5}], "", (0.4, 0.5)),
        (("Oui", "Non"), [{"Non": 0.5, "O": 0.4}, {"ui": 0.5}], "grammar", (0.2, 0.5)),
        (SCALE, [{"1": 0.6, "9": 0.3}, {"0": 0.75, ".": 0.2}], "", (0.15, 0.3, 0.45)),
        (SCALE, [{"9": 0.6, "10": 0.2, "1": 0.1}], "", (0.1, 0.6, 0.2)),
        (SCALE, [{"9": 0.6, "1": 0.4}, {".": 0.6, "0": 0.25}], "", (0, 0.6, 0)),
        (SCALE, [{"9": 0.6, "1": 0.4}, {".": 0.6, "0": 0.25}], "grammar", (0.3, 0.6, 0.1)),
        (SCALE, [{"9": 0.6, "1": 0.4}, {".": 0.6, "0": 0.25}], "structured_outputs", (0.3, 0.6, 0.1)),
        (("Yes", "No"), [{"Well": 0.9, "I": 0.1}], "", (0, 0)),
        (("Yes", "No"), [{"Well": 0.9, "I": 0.1}], "grammar", (1e-9, 1e-9)),
    ],
)
def test_scores_come_from_the_likeliest_tokens(serve, options, steps, obeys, expected):
    server = serve(obeys=obeys, says=lambda prompt: steps if prompt == "?" else None)
    assert ask(server, Score("?", options))[0].probabilities == pytest.approx(expected)


def test_without_log_probabilities_the_option_given_has_them_all(serve):
    said = {"**Yes**, it is.": (1, 0, 0, 0), "NO": (0, 1, 0, 0), "10": (0, 0, 0, 1), "Not sure": (), "1.5": ()}
    server = serve(logprobs=False, obeys="", says=lambda prompt: prompt if prompt in said else None)
    replies = ask(server, *(Score(prompt, ("Yes", "No", "1", "10")) for prompt in said))
    assert [(reply.probabilities, bool(reply.error)) for reply in replies] == [(p, not p) for p in said.values()]


def test_a_free_ranking_is_read_where_it_is_plain_and_never_guessed():
    plain = ["B, A, C", "B > A > C.", "BAC", "Ranking: **B**, A and C", "1. B\n2. A\n3. C", "Here:\nB. red\nA. x\nC. y"]
    unclear = ["", "B, A", "B A A", "B A C D", "A < B < C", "B = A > C", "A cat, B or C", "A B C\nNo: B A C"]
    assert [forms.read_order(text, "ABC") for text in plain] == [list("BAC")] * len(plain)
    assert [forms.read_order(text, "ABC") for text in unclear] == [[]] * len(unclear)


def test_replies_are_checked_against_their_form_whatever_the_server_did(serve):
    server = serve(obeys="", says=in_turn("Q: Any pain?\nA: Yes", "Any pain?", "B > A", "B is best"))
    requests = [Generate(n, 30, pairs_pattern(2)) for n in "12"] + [Generate(n, 6, order=("A", "B")) for n in "34"]
    assert [(reply.text, reply.error) for reply in ask(server, *requests, concurrency=1)] == [
        ("Q: Any pain?\nA: Yes", ""),
        ("Any pain?", "its reply could not be read"),
        ("B A", ""),
        ("", "its ranking could not be read"),
    ]


def test_a_pattern_becomes_a_grammar():
    assert forms.grammar(r'(?:"[^\n?\]]{1,9}|\d+\.)?\n').splitlines() == [
        r"root ::= group0 ? [\n]",
        r'group0 ::= "\"" [^\n?\u005d] {1,9} | [0-9] + [\u002e]',
    ]


@pytest.mark.parametrize("ranker", ["probability", "listwise"])
def test_quartz_picks_the_fuller_summary_on_a_server_that_offers_nothing(serve, ranker):
    server = serve(models=("keeps-1", "keeps-3"), obeys="", logprobs=False)
    pool = Pool(locate=lambda name: server.endpoint(name=name, model=name))
    parts = dict.fromkeys(("askers", "responders", "judges"), ("keeps-3",))
    turns = [Turn(speaker="A", text="pain is sharp and rash is red and age is 40")]
    dialogue = Dialogue("d", turns, summaries={"wrong": "pain is dull. rash is blue. age is 9."})
    [outcome] = Quartz(pool, Settings(writers=server.models, ranker=ranker, **parts), built_in("everyday")).run(
        [dialogue]
    )
    assert (outcome.winner, outcome.problems) == ("keeps-3", [])
