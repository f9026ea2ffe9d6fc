"""A study stored by the first schema opens whole, and goes on."""

import sqlite3

OLD_STUDY = """
INSERT INTO corpus_corpus VALUES (1, 'calls', 0, '2027-01-01 10:00:00');
INSERT INTO corpus_system (id, corpus_id, name, kind, model, fingerprint)
  VALUES (1, 1, 'kestrel', 'imported', '', ''), (2, 1, 'osprey', 'imported', '', '');
INSERT INTO corpus_document (id, corpus_id, split, external_id, language, label, search_text, turns, extra)
  VALUES (1, 1, 'dev', '7', 'en', '', '', '[{"speaker": "A", "text": "Hello."}]', '{}');
INSERT INTO corpus_summary (id, document_id, system_id, text) VALUES (1, 1, 1, 'One.'), (2, 1, 2, 'Two.');
INSERT INTO annotation_study (id, name, corpus_id, protocol, raters_per_item, instructions, item_count, created_at)
  VALUES (1, 'old', 1, 'pairwise', 2, 'Read it all.', 1, '2027-01-01 10:00:00');
INSERT INTO annotation_study_systems (study_id, system_id) VALUES (1, 1), (1, 2);
INSERT INTO annotation_question (id, study_id, name, kind, prompt, options)
  VALUES (1, 1, 'preference', 'preference', 'Which?', '[["A", "Summary A"], ["B", "Summary B"]]');
INSERT INTO annotation_item (id, study_id, document_id, key, free_seats) VALUES (1, 1, 1, 'dev/7', 1);
INSERT INTO annotation_slot (id, item_id, summary_id) VALUES (1, 1, 1), (2, 1, 2);
INSERT INTO annotation_rater (id, study_id, name, role, simulated, active, rated, skipped, next_from)
  VALUES (1, 1, 'Maya', 'annotator', 0, 1, 1, 0, 1);
INSERT INTO annotation_assignment (id, rater_id, item_id, seat, "order", state, version, comment, shown_at, saved_at)
  VALUES (1, 1, 1, 0, '[2, 1]', 'rated', 1, 'Close.', '2027-01-01 10:00:00', '2027-01-01 10:01:00');
INSERT INTO annotation_answer (assignment_id, question_id, slot_id, value) VALUES (1, 1, 2, '');
"""


def test_a_study_from_before_phases_keeps_its_ratings_and_settings(site):
    assert site.attempt("migrate", "annotation", "0001").returncode == 0
    with sqlite3.connect(site.home / "secondread.sqlite3") as database:
        database.executescript(OLD_STUDY)
    database.close()
    [row] = site.run("study", "export", "old", "--names")
    expected = {"item": "dev/7", "rater": "Maya", "value": "osprey", "dialogue": "7", "side": "A", "comment": "Close."}
    assert {key: row[key] for key in expected} == expected
    definition = site.run("study", "definition", "old")
    [phase] = definition["phases"]
    assert (definition["instructions"], definition["split"]) == ("Read it all.", "dev")
    assert (phase["systems"], phase["raters_per_item"], phase["tie"]) == (["kestrel", "osprey"], 2, False)
