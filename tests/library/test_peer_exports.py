"""tests/data/README.md says how the files were made."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from secondread.agreement.ratings import Kind, Rating
from secondread.agreement.report import agreement
from secondread.errors import UserError
from secondread.formats.ratings import read_ratings, sources_at
from secondread.formats.source import Source
from tests.samples import jsonl, source

DATA = Path(__file__).parents[1] / "data"
GOOD = {"i0": {"first"}, "i1": {"second"}, "i2": {"first"}, "i3": {"second"}}


def read(*paths, **options):
    return read_ratings(sources_at([str(DATA / path) for path in paths]), **options)


def by_item(ratings):
    return {item: {r.value for r in ratings if r.item == item} for item in {rating.item for rating in ratings}}


def unordered(ratings):
    return {question: sorted(own) for question, own in ratings.items()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return Source("task.zip", file.getvalue())


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def state(rater, answers, **more):
    labels = {
        item: [[{"schema": scheme, "name": name}, value] for scheme, name, value in own]
        for item, own in answers.items()
    }
    return source("user_state.json", json.dumps({"user_id": rater, "instance_id_to_label_to_value": labels, **more}))


def test_raters_who_always_chose_the_same_summary_agree_fully_whatever_its_side():
    ratings = read("potato-2")
    export = (DATA / "potato-2/export/annotations.csv").read_text().splitlines()
    assert {line.split(",")[2] for line in export if line.startswith("i3")} == {"A", "B"}
    assert by_item(ratings["pref"]) == GOOD
    assert agreement(ratings["pref"])["fleiss_kappa"]["value"] == 1
    assert ratings.kinds == {"pref": Kind.PREFERENCE, "fluency": Kind.SCALE, "faithful": Kind.CATEGORY}
    assert any('they are "first" and "second"' in note for note in ratings.notes)


def test_the_pair_is_in_the_order_shown_and_takes_the_systems_given():
    ratings = read("potato-2", systems=["B", "A"])["pref"]
    assert {r.rater: (r.value, r.pair) for r in ratings if r.item == "i3"} == {
        "ann": ("A", ("B", "A")),
        "bo": ("A", ("A", "B")),
        "cy": ("A", ("A", "B")),
    }


def test_the_data_file_may_name_each_items_systems(tmp_path):
    task = shutil.copytree(DATA / "potato-2", tmp_path / "task")
    (task / "data.jsonl").write_text(
        jsonl(
            {"id": f"i{n}", "systems": ["good", "poor"][:: 1 - n % 2 * 2], "dialogue": [{"text": "Hi"}]}
            for n in range(4)
        )
    )
    ratings = read(task)["pref"]
    assert {rating.value for rating in ratings} == {"good"}
    assert len({rating.dialogue for rating in ratings} - {""}) == 1


@pytest.mark.parametrize("folder", ["potato-2-shuffles", "potato-2-shuffles/out"])
def test_several_schemes_shuffle_the_same_summaries_in_turn(folder):
    found = {question: by_item(ratings) for question, ratings in read(folder).items()}
    assert found == dict.fromkeys(["overall", "concise", "fixed", "by: tone", "margin"], GOOD)


def test_a_zip_and_loose_uploads_read_like_the_folder():
    members = contents(DATA / "potato-2")
    clutter = {"__MACOSX/out/ann/._user_state.json": "x", "out/archived_users/di/user_state.json": "x", "a.yml": "{"}
    loose = [Source(Path(name).name, data) for name, data in members.items()]
    assert unordered(read_ratings(zipped(members | clutter))) == unordered(read("potato-2"))
    assert unordered(read_ratings(loose)) == unordered(read("potato-2"))


@pytest.mark.parametrize("export", ["annotations.csv", "annotations.jsonl"])
def test_an_export_is_refused_unless_the_settings_show_that_nothing_was_shuffled(export):
    for beside in ([], ["potato-2/config.yaml"]):
        with pytest.raises(UserError, match=r'"pref" holds the side .* Give .* each rater\'s user_state\.json'):
            read(f"potato-2/export/{export}", *beside)
    fixed = read(f"potato-2-schemes/export/{export}", "potato-2-schemes/config.yaml")
    assert unordered(fixed) == unordered(read("potato-2-schemes"))


def test_an_export_of_scores_needs_no_other_file():
    export = "Instance ID,User ID,q1.a.1,q1.a.2,tone.n.a.\ni0,ann,1,NA,n.a.\ni0,bo,NA,2,NA"
    assert read_ratings(source("annotations.csv", export)) == {
        "q1.a": [Rating("i0", "ann", "1"), Rating("i0", "bo", "2")],
        "tone": [Rating("i0", "ann", "n.a.")],
    }


@pytest.mark.parametrize("folder", ["potato-2-schemes", "potato-2-schemes/out"])
def test_potato_2_schemes_are_told_apart_with_the_settings_or_without(folder):
    ratings = read(folder)
    assert {question: by_item(own)["i3"] for question, own in ratings.items()} == {
        "pref": {"second"},
        "fluency": {"10"},
        "faithful": {"no"},
        "errors": {"3"},
        "rate: clear": {"1"},
        "rate: short": {"2"},
    }
    assert ratings.notes[:3] == [
        'Left out 1 answer to "fluency" that marked the text as unreadable.',
        "Potato questions left out, as they allow several answers: faults.",
        "Potato questions left out, as they are not ratings or choices: why.",
    ]


def test_a_scale_puts_the_labels_of_a_radio_group_in_order():
    rated = state("ann", {"i": [("grade", "fair", "fair"), ("topic", "knee", "knee")]})
    ratings = read_ratings(rated, scale=["Poor", "Fair", "Good"], level="ordinal")
    assert ratings.kinds == {"grade": Kind.SCALE, "topic": Kind.CATEGORY}
    assert ratings["grade"] == [Rating("i", "ann", "Fair")]


def test_a_radio_group_of_sides_is_unshuffled_too():
    orders = {"i": {"pref": [1, 0], "more": ["tie", "A is better", "B is better"]}}
    rated = state("ann", {"i": [("more", "A is better", "A is better")]}, instance_id_to_presentation_order=orders)
    assert read_ratings(rated, systems=["x", "y"])["more"] == [Rating("i", "ann", "y", pair=("y", "x"))]


def test_shuffled_sides_among_other_labels_are_not_passed_off_as_categories():
    answers = {label: [("q", label, label), ("fluency", "3", "3")] for label in ("A", "B", "unsure")}
    ratings = read_ratings(state("ann", answers, instance_id_to_presentation_order={"A": {"pref": [1, 0]}}))
    assert [*ratings] == ["fluency"]
    assert ratings.notes[0].endswith("asks about summary A or B: fluency.")
    assert ratings.notes[1].endswith("sides that may have been shuffled: q.")


def test_potatos_machine_raters_are_models_and_its_checks_are_left_out():
    answers = {"i": [("q", "3", "3")], "check": [("q", "1", "1")]}
    checks = source("quality_control_results.json", json.dumps({"attention_results": {"ann": [{"item_id": "check"}]}}))
    ratings = read_ratings([state("ann", answers), state("bot", answers, origin={"kind": "llm"}), checks])
    assert ratings == {"q": [Rating("i", "ann", "3"), Rating("i", "bot", "3", model=True)]}
    assert ratings.notes == ["Left out 2 answered pages of Potato's surveys and checks."]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (state("a", {"i": [("q", "5", "5"), ("q", "4", "4")]}), r'a has several answers to "q" on item i \(5, 4\)'),
        (
            state("a", {"i": [("q", "selection", "A")]}, instance_id_to_presentation_order={"i": {"q": [2, 0, 1]}}),
            "more than two summaries",
        ),
        (source("user_state.json", '{"instance_id_to_label_to_value": 3}'), "is not laid out as Potato writes it"),
        (source("tasks.json", '[{"data": {}, "annotations": [1], "id": 1}]'), "not laid out as Label Studio writes"),
        (source("config.yaml", "annotation_task_name: x"), "no answers came with it"),
        (source("config.yaml", "a: b"), "is not the configuration of a Potato task"),
        (source("task.zip", "PK"), "is not a readable zip"),
        (zipped({"notes.pdf": "x"}), "task.zip: holds no ratings"),
        (zipped({"r.csv": "item,a\n1,1"}, zipfile.ZIP_BZIP2), "packed by an unusual method"),
    ],
)
def test_files_that_cannot_be_read_rightly_are_refused(given, message):
    with pytest.raises(UserError, match=message):
        read_ratings(given)


def test_a_zip_of_sheets_is_read_up_to_a_size(monkeypatch):
    archive = zipped({"week/a.csv": "item,a\n1,1", "week/b.csv": "item,b\n1,2", "week/old/a.csv": "item,a\n1,3"})
    assert read_ratings(archive) == {"value": [Rating("1", "a", "1"), Rating("1", "b", "2")]}
    monkeypatch.setattr("secondread.limits.STREAMED", 15)
    with pytest.raises(UserError, match="when unpacked"):
        read_ratings(archive)


@pytest.mark.parametrize("path", ["", "out", "out/annotated_instances.tsv", "out/annotated_instances.jsonl"])
def test_potato_1_answers_are_the_labels_and_not_their_shortcut_keys(path):
    ratings = read(f"potato-1/{path}")
    assert {question: by_item(own)["i3"] for question, own in ratings.items()} == {
        "fluency": {"10"},
        "faithful": {"no"},
        "tone": {"cold"},
        "errors": {"3"},
        "sure": {"60"},
        "rate: clear": {"1"},
        "rate: short": {"2"},
    }
    assert {(len(own), *sorted({rating.rater for rating in own})) for own in ratings.values()} == {(8, "ann", "bo")}


def test_a_task_folder_brings_each_items_system_and_dialogue():
    assert Rating("i3", "bo", "10", "osprey", "d1") in read("potato-1")["fluency"]


def test_a_potato_1_file_needs_its_folder_to_name_the_rater():
    name, data = "annotated_instances.jsonl", (DATA / "potato-1/out/bo/annotated_instances.jsonl").read_bytes()
    assert {rating.rater for rating in read_ratings(zipped({f"bo/{name}": data}))["tone"]} == {"bo"}
    for given in (Source(name, data), zipped({name: data})):
        with pytest.raises(UserError, match="does not say who the rater is"):
            read_ratings(given)


def test_potato_1_sides_are_read_only_if_its_texts_stayed_in_place():
    def answers(text):
        saved = {"user_id": "ann", "displayed_text": text, "label_annotations": {"best": {"B": "2"}}}
        other = {"instance_id": "j", "label_annotations": {"best": {"tie": "3"}}}
        return source(
            "out.jsonl", jsonl([saved | {"instance_id": "i"}, saved | other, saved | {"instance_id": "end.html"}])
        )

    assert by_item(read_ratings(answers("A. One<br>B. Two"))["best"]) == {"i": {"second"}, "j": {"tie"}}
    with pytest.raises(UserError, match="may have shuffled the texts"):
        read_ratings(answers("<legend> A </legend> One"))
    config = source("c.yaml", "annotation_task_name: x\nlist_as_text: {randomization: value}")
    with pytest.raises(UserError, match="keeps no order"):
        read_ratings([answers("<legend> A </legend> One"), config])


def test_label_studio_json_has_only_peoples_finished_answers():
    ratings = read("label-studio/full.json")
    assert ratings["better"][1:3] == [
        Rating("1", "2", "kestrel", "", "d0", ("kestrel", "osprey")),
        Rating("2", "1", "kestrel", "", "d1", ("osprey", "kestrel")),
    ]
    assert {question: [rating.value for rating in own] for question, own in ratings.items()} == {
        "better": ["kestrel"] * 4,
        "fluency": ["3", "3", "4", "4"],
        "errors": ["0", "0", "1", "1"],
        "faithful": ["yes", "yes", "no", "no"],
    }
    assert [note.split(" in ")[0] for note in ratings.notes] == [
        "Left out 1 skipped annotation",
        "Left out 1 model prediction",
        "Label Studio questions left out, as they are not ratings or choices: why.",
        "Label Studio questions left out, as they allow several answers: faults.",
    ]


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
def test_label_studios_flat_forms_have_choices_only_where_raters_differ(name):
    full, flat = read("label-studio/full.json"), read(f"label-studio/{name}")
    assert flat == {question: full[question] for question in ("better", "fluency", "errors")}
    assert "faithful" in flat.notes[0]
    differing = source(name, (DATA / "label-studio" / name).read_text().replace('"yes"', '"no"', 1))
    assert [rating.value for rating in read_ratings(differing)["faithful"]] == ["no", "yes", "no", "no"]


def test_label_studio_projects_are_joined_by_their_tasks_data():
    def project(rater, *tasks):
        def annotation(side):
            return {"completed_by": {"email": rater}, "result": [{"from_name": "q", "value": {"selected": side}}]}

        records = [{"id": n, "data": {"text": text}, "annotations": [annotation(side)]} for n, text, side in tasks]
        return source("export.json", json.dumps(records))

    exports = [project("a@x", (1, "x", "left"), (2, "y", "none")), project("b@x", (1, "z", "left"), (7, "x", "right"))]
    assert [rating[:3] for rating in read_ratings(exports)["q"]] == [
        ("1", "a@x", "first"),
        ("1 (2)", "b@x", "first"),
        ("1", "b@x", "second"),
    ]
    with pytest.raises(UserError, match=r"export\.json: task 1: a@x already rated item 1 on task 1 of export\.json"):
        read_ratings([exports[0], project("a@x", (1, "x", "left"))])


def test_the_tools_own_samples_are_read(public_data):
    samples = public_data / "peer-exports"
    assert by_item(read(samples / "potato-v2")["sentiment"])["r3"] == {"neutral", "positive"}
    assert [rating[:2] for rating in read(samples / "label-studio.json")["uri_selection"]] == [
        ("4", "test@heartex.com")
    ]
    with pytest.raises(UserError, match=r"has no ratings.*not ratings or choices: spans"):
        read(samples / "potato-v1")
