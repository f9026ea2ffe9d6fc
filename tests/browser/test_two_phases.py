"""One study from its design to its report, with nothing but a browser."""

import json
import re
import zipfile

from playwright.sync_api import expect

from tests import samples

PRACTICE = {
    "Dialogue": "Doctor: Any allergies?\nPatient: Penicillin.",
    "Summary A": "No allergies.",
    "Summary B": "Allergic to penicillin.",
    "Feedback": "A drops the allergy.",
}


def click(page, name):
    page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()
    page.wait_for_load_state()


def strike(page, *keys):
    """Waits for the screen to be replaced, and out the time in which the same key counts as a bounce."""
    screen = page.query_selector("#screen")
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_function("screen => !screen.isConnected", arg=screen)
    page.evaluate("lastKey.key = ''")


def design(page):
    click(page, "Create a study")
    page.get_by_label("Name", exact=True).fill("two phases")
    for system in samples.SYSTEMS:
        page.get_by_label(system).check()
    for label, value in {
        "Ratings per item": "2",
        "Attention checks": "1",
        "Random sample": "3",
        "Number of links": "2",
    }.items():
        page.get_by_label(label).fill(value)
    page.get_by_text("Own questions, instructions").click()
    page.get_by_label("Consent").fill("Your answers will be published.")
    click(page, "Create, and show the links")
    links = [field.input_value() for field in page.locator(".secret input").all()]
    click(page, "Make the open link")
    crowd = page.locator(".secret input").input_value()

    click(page, "Design")
    click(page, "Add a practice item")
    for label, text in PRACTICE.items():
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("checkbox", name="Summary B").check()
    page.get_by_role("button", name="Add", exact=True).click()
    click(page, "Add a phase")
    for label in ("kestrel", "Likert: score each", "Fluency"):
        page.get_by_label(label).check()
    page.get_by_label("Scale").fill("1-7")
    page.get_by_label("Instructions for this phase").fill("Now score each summary.")
    click(page, "Save")
    return links, crowd


def take_part(page, *, careful=True, score="6"):
    expect(page.locator("#practice")).to_have_text("Practice 1 of 1")
    strike(page, "b" if careful else "a")
    expect(page.locator("#feedback")).to_contain_text("Right" if careful else "we expected Summary B")
    strike(page, "Enter")
    for _ in range(4):
        texts = page.locator(".summaries .text").all_inner_texts()
        wanted = "attention check" if "attention check" in " ".join(texts) else "Good"
        strike(page, "a" if (wanted in texts[0]) == careful else "b")
    expect(page.locator("#interlude")).to_contain_text("Now score each summary.")
    strike(page, "Enter")
    for _ in range(3):
        strike(page, score, "Enter")
    expect(page.locator("#finished")).to_contain_text("You have been through every item.")


def test_a_two_phase_study_with_practice_checks_and_adjudication(site, enter):
    owner = enter(site.link)
    (first, second), crowd = design(owner)
    take_part(enter(first))
    careless = enter(f"{crowd}?PROLIFIC_PID=p-17")
    take_part(careless, careful=False, score="1")
    expect(careless.locator("#completion-code")).to_have_text(re.compile("[0-9A-F]{8}"))

    click(owner, "Dashboard")
    row = owner.locator("#raters tr", has_text="p-17")
    expect(row).to_contain_text("Failed 1 check")
    row.locator("summary").click()
    row.get_by_placeholder("Reason").fill("Failed the attention check")
    click(owner, "Exclude and requeue")
    expect(owner.get_by_role("status")).to_contain_text("6 items went back to the queue")
    take_part(enter(second), score="4")

    click(owner, "Adjudication")
    click(owner, "Settle the most disputed")
    for _ in range(3):
        expect(owner.locator(".tally")).to_have_text("Raters said 4 ×1 6 ×1")
        strike(owner, "5", "Enter")
    click(owner, "Review what was settled")
    click(owner, "Close the study")
    with owner.expect_download() as download:
        owner.get_by_role("link", name="Download all for a paper").click()
    report = json.loads(zipfile.ZipFile(download.value.path()).read("report.json"))
    preference, fluency = report["questions"].values()
    assert (preference["ratings"], preference["exact_agreement"]["value"]) == (6, 1)
    assert (fluency["exact_agreement"]["value"], fluency["adjudication"]["items"]) == (0, 3)
    assert report["exclusions"] == [{"rater": "R2", "reason": "Failed the attention check", "items": 6}]
    expect(owner.locator("#methods")).to_contain_text("1 practice item with feedback and met up to 1 attention check")


def test_ranking_best_of_k_several_criteria_and_typed_scores_by_keyboard(site, enter):
    phase = {"systems": samples.SYSTEMS, "criteria": ["fluency", "relevance"]}
    phases = [phase | {"protocol": protocol} for protocol in ("ranking", "best", "pairwise")]
    phases.append(phase | {"protocol": "likert", "systems": ["kestrel"], "scale": "0-100"})
    (site.folder / "d.json").write_text(json.dumps({"corpus": "calls", "sample": 1, "phases": phases}))
    site.run("study", "create", "keys", "--definition", "d.json")
    page = enter(*site.run("study", "invite", "keys")["links"])
    for keys in (["2", "1", "1", "1", "Enter"], ["Enter"], ["1", "2", "Enter", "2", "Enter"], ["Enter"], ["b", "t"]):
        strike(page, *keys)
    strike(page, "Enter")
    strike(page, "1", "0", "0", "Enter", "8", "0", "Enter")
    click(page, "Your answers")
    assert page.locator("tbody td:nth-child(3)").all_inner_texts() == ["100, 80", "B, tie", "A B, B", "2 1, 1 1"]
