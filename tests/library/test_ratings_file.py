import io

import openpyxl
import pytest

from secondread.agreement.ratings import Kind, Rating
from secondread.errors import UserError
from secondread.formats.ratings import read_ratings
from secondread.formats.tables import csv_lines
from tests.samples import source

EXPECTED = {"value": [Rating("u1", "Zoé", "1.5"), Rating("u1", "Bo", "2"), Rating("u2", "Bo", "3")]}


def read(content, **options):
    return read_ratings(source("r.csv", content), **options)


def refusal(content, **options):
    with pytest.raises(UserError) as raised:
        read(content, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    "content",
    [
        "item,rater,value,note\nu1,Zoé,1.5,x\nu1,Bo,2,\nu2,Zoé,,\nu2,Bo,3,\n",
        "item,Zoé,Bo\nu1,1.5,2\nu2,,3\n",
        "Ratings, week 1\r\n\r\n Item ;Zoé;Bo;\r\nu1;1,5;2,0;\r\n;;;\r\nu2;NA; 3;\r\n".encode("cp1252"),
        "ITEM\tRater\tValue\nu1\tZoé\t1.50\nu1\tBo\t2\nu2\tbo \t3\n".encode("utf-16"),
        ",item,rater,value\n0,u1,Zoé,1.5\n,item,rater,value\n0,U1,Bo,2\n1,u2,Bo,3,,\n2,u2,Zoé\n",
    ],
)
def test_sheets_as_people_save_them_read_alike(content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("u1,a,1\nu1,a,2", {}, "r.csv, line 3: a already rated item u1 on line 2"),
        ("u1,a,9", {"scale": list("12345")}, 'line 2: "9" is not on the scale'),
        ("u1,a,good", {"level": "ordinal"}, "Give the order of the words with --scale"),
        ("u1,a,1\nu1,b,2\nu2,a,3\nu2,b,about 3", {}, 'line 5: "about 3" is not a number, unlike the other'),
        ("u1,a,1\nu1,b,-1", {"level": "ratio"}, 'line 3: "-1" is below zero'),
        ("u1,a,good", {"level": "interval", "scale": ["poor", "good"]}, "not a number, as the interval level needs"),
        ("u1,a,1\nMean,a,1", {}, 'line 3: "Mean" looks like a row of totals'),
        ("u1,a,NA", {}, "r.csv: has no ratings"),
        ("u1,a,A", {"systems": ["x", "X"]}, "Name two different systems"),
        ("u1,,1", {}, "line 2: this rating has no rater"),
        ("u1,a,1,5", {}, "line 2: cell 4 has a value, but its column has no name"),
    ],
)
def test_ambiguous_sheets_name_the_line_and_the_cause(rows, options, message):
    with pytest.raises(UserError, match=message):
        read_ratings(source("r.csv", f"item,rater,value\n{rows}"), **options)


def test_a_message_lists_ten_more_rows_and_counts_the_rest():
    message = refusal("item,rater,value\nu,a,1\n" + "".join(f"u{n},a,{n}\n" for n in range(6, 20)), scale="12345")
    assert message.startswith('r.csv, line 3: "6" is not on the scale 1, 2, 3, 4, 5.')
    assert 'The same goes for line 4 ("7"), line 5 ("8"), ' in message
    assert message.endswith('line 13 ("16") and 3 more.')


def test_sheets_are_joined_and_checked_together():
    first, second = source("a.csv", "item,rater,value\nu1,Zoé,1.5"), source("b.tsv", "item\tBo\nu1\t2\nu2\t3")
    assert read_ratings([first, second]) == EXPECTED
    with pytest.raises(UserError, match=r"c.csv, line 2: Bo already rated item u2 on line 3 of b.tsv .*line 3 \(Zoé"):
        read_ratings([first, second, source("c.csv", "item,rater,value\nu2,BO,3\nu1,zoé,1")])


def test_a_workbook_reads_like_its_csv():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Week 1"], [], ["item", "Zoé", "Bo"], ["u1", 1.5, 2.0], ["u2", None, 3]]:
        book.active.append(row)
    book.save(file)
    assert read_ratings(source("r.xlsx", file.getvalue())) == EXPECTED


@pytest.mark.parametrize(
    ("header", "missing"), [("item,value,x", "rater"), ("item,rater,comment", "value"), ("what,rater,value", "item")]
)
def test_a_long_sheet_that_lacks_a_column_is_not_taken_for_a_wide_one(header, missing):
    assert f'has no "{missing}" column' in refusal(f"{header}\nu1,a,1")


def test_each_question_may_have_a_column():
    ratings = read("item,rater,Fluency,Faithful,comment\nu1,a,4,yes,hm\nu1,b,,No,\nu2,b,2,no,")
    assert ratings == {
        "Fluency": [Rating("u1", "a", "4"), Rating("u2", "b", "2")],
        "Faithful": [Rating("u1", "a", "yes"), Rating("u1", "b", "No"), Rating("u2", "b", "No")],
    }
    assert ratings.notes == ["Columns left out of r.csv: comment."]


def test_columns_of_writing_are_not_systems_or_questions():
    text = "The patient has had a sore knee since a fall on Monday and is told to rest."
    ratings = read(f"item,rater,left,right,why,better\nu,a,{text},{text},{text},B", systems=["x", "y"])
    assert ratings == {"better": [Rating("u", "a", "y", pair=("x", "y"))]}
    assert ratings.notes == ["Columns left out of r.csv: left, right, why."]


def test_ids_match_however_pandas_wrote_them():
    assert read("item,rater,value\n12,1,1\n12.0,2,1\n13,1.0,1")["value"] == [
        Rating("12", "1", "1"),
        Rating("12", "2", "1"),
        Rating("13", "1", "1"),
    ]


def test_half_a_pair_of_columns_is_refused():
    assert 'has the column "system_a", but none for the other' in refusal("item,rater,system_a,value\nu,a,x,B")


def test_words_take_their_order_and_spelling_from_the_scale():
    ratings = read("item,a,b\nu1,good,FAIR \nu2,poor.,", level="ordinal", scale=["Poor", "Fair", "Good"])
    assert [rating.value for rating in ratings["value"]] == ["Good", "Fair", "Poor"]


def test_ids_that_differ_in_case_stay_apart_if_someone_rated_both():
    assert [rating.item for rating in read("item,a\nxQ,1\nXq,2")["value"]] == ["xQ", "Xq"]


def test_an_id_shared_by_several_systems_is_the_dialogue():
    for name in ("item", "doc_id"):
        assert read(f"{name},system,rater,value\nd1,Big T5,a,1\nd1,bart,a,2\nd2,big  t5,a,3")["value"] == [
            Rating("d1:Big T5", "a", "1", "Big T5", "d1"),
            Rating("d1:bart", "a", "2", "bart", "d1"),
            Rating("d2:Big T5", "a", "3", "Big T5", "d2"),
        ]


def test_an_item_of_one_system_keeps_its_id_and_needs_its_details_only_once():
    ratings = read("item,system,dialogue,rater,value\ns1,bart,d1,a,1\ns1,,NA,b,2")["value"]
    assert ratings == [Rating("s1", "a", "1", "bart", "d1"), Rating("s1", "b", "2", "bart", "d1")]


def test_equal_texts_are_one_dialogue_with_a_short_key():
    sheet = 'item,article,a\n1,"A: Hi.\nB: Bye.",1\n2,"A: Hi. \r\nB: Bye.",2\n3,"A: Hi.\nB: No.",2'
    one, same, other = (rating.dialogue for rating in read(sheet)["value"])
    assert one == same != other
    assert one.isalnum()
    assert len(one) == 12


def test_ids_are_unique_only_within_a_split():
    ratings = read("item,dialogue,split,a\n1,d,dev,1\n1,d,test,2")["value"]
    assert [(rating.item, rating.dialogue) for rating in ratings] == [("dev/1", "dev/d"), ("test/1", "test/d")]


def test_an_item_has_one_dialogue():
    message = refusal("item,dialogue,rater,value\n1,d1,a,1\n1,d2,b,1\n2,d1,a,1\n2,d3,b,1")
    assert message.startswith('r.csv, line 3: item 1 has the dialogue "d2" here, but "d1" on line 2.')
    assert message.endswith("line 5 (item 2).")


@pytest.mark.parametrize("columns", ["shown_a,shown_b", "System A,System B", "model_a,model_b", "left,right"])
def test_a_preference_comes_out_as_a_system_or_a_tie(columns):
    answers = ["T5,3.10,t5", "3.10,t5,B", "t5,3.10,Left", "t5,3.10,model_b", "t5,3.10,3.10", "t5,3.10,tie (bothbad)"]
    ratings = read(f"item,rater,{columns},value\n" + "\n".join(f"u,r{n},{a}" for n, a in enumerate(answers)))
    assert [rating.value for rating in ratings["value"]] == ["T5", "T5", "T5", "3.10", "3.10", "tie"]
    assert ratings["value"][1] == Rating("u", "r1", "T5", pair=("3.10", "T5"))
    assert ratings.kinds == {"value": Kind.PREFERENCE}


def test_a_system_named_like_a_side_is_read_by_its_name():
    ratings = read("item,rater,left,right,value\nu,a,B,A,A\nu,b,B,A,left")["value"]
    assert [rating.value for rating in ratings] == ["A", "B"]
    assert '"B" is neither C nor A' in refusal("item,rater,left,right,value\nu,a,C,A,B")


def test_an_id_shared_by_several_pairs_is_the_dialogue():
    ratings = read("item,rater,left,right,winner\nd,a,y,x,A\nd,b,x,y,A\nd,a,z,x,A")["winner"]
    assert [(r.item, r.dialogue, r.value) for r in ratings] == [
        ("d:x|y", "d", "y"),
        ("d:x|y", "d", "x"),
        ("d:x|z", "d", "z"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,y,z", '"z" is neither x nor y'),
        ("x,y,1", '"1" is neither x nor y'),
        ("x,,A", "only one system of the pair is named"),
        ("x,X,A", "a system is compared with itself"),
        ("x,Tie,A", 'a system is named "tie"'),
    ],
)
def test_unclear_preferences_are_refused(row, message):
    assert refusal(f"item,rater,left,right,value\nu,a,{row}").startswith(f"r.csv, line 2: {message}")


def test_a_score_beside_a_preference_is_not_a_choice_and_alone_follows_the_scale():
    sheet = "item,rater,left,right,better,sure\nu,a,x,y,B,{}"
    ratings = read(sheet.format(3), scale="123", level="ordinal")
    assert ratings == {"better": [Rating("u", "a", "y", pair=("x", "y"))], "sure": [Rating("u", "a", "3")]}
    assert '"4" is not on the scale' in refusal(sheet.format(4), scale="123")


def test_raters_named_like_pair_columns_stay_raters():
    assert read("item,model_a,model_b\nu,1,2")["value"] == [Rating("u", "model_a", "1"), Rating("u", "model_b", "2")]


def test_bare_sides_take_the_systems_given():
    sheet = "item,ann,bo,cy\nu,A,b,same"
    assert read(sheet, systems=["x", "y"])["value"] == [
        Rating("u", rater, value, pair=("x", "y")) for rater, value in [("ann", "x"), ("bo", "y"), ("cy", "tie")]
    ]
    assert "systems given were not used" in read("item,ann\nu,4", systems=["x", "y"]).notes[0]


EXPORT = """\
item,rater,question,value,dialogue,split,system,shown_a,shown_b,side,comment,seconds,saved_at,simulated,kind,status,weighted,flipped
1,R1,better,x,d,test,,y,x,B,,4.2,2027-01-01,False,preference,counted,,
1,judge,better,tie,d,test,,x,y,,,,2027-01-01,False,preference,model,0.55,1
1,R2,better,y,d,test,,y,x,A,,1,2027-01-01,False,preference,excluded,,
1,R1,better,y,d,test,,y,x,A,,1,2027-01-01,False,preference,practice,,
2,R1,place,2,d,test,x,,,,hm,9,2027-01-01,False,rank,counted,,
3,R1,fluency,4,d,test,x,,,,,9,2027-01-01,False,scale,counted,,
4,R1,fluency,1,e,test,x,,,,,9,2027-01-01,False,scale,check,,
"""


def test_our_own_export_comes_back_with_its_judges_and_kinds():
    ratings = read(EXPORT, scale="345", level="ordinal")
    assert ratings == {
        "better": [
            Rating("1", "R1", "x", "", "test/d", ("y", "x")),
            Rating("1", "judge", "tie", "", "test/d", ("x", "y"), model=True, weighted=0.55, flipped=1),
        ],
        "place": [Rating("2", "R1", "2", "x", "test/d")],
        "fluency": [Rating("3", "R1", "4", "x", "test/d")],
    }
    assert ratings.kinds == {"better": Kind.PREFERENCE, "place": Kind.RANK, "fluency": Kind.SCALE}
    assert ratings.notes == [
        "Left out 1 rating by excluded raters.",
        "Left out 1 rating from practice.",
        "Left out 1 rating from attention checks.",
        "The scale does not apply to: better, place.",
    ]
    assert 'line 3: "high", under weighted, is not a number' in refusal(EXPORT.replace("0.55", "high"))


def test_another_kind_of_status_column_drops_no_rows():
    ratings = read("item,rater,value,status\n1,a,1,done\n2,a,1,check")
    assert len(ratings["value"]) == 2
    assert ratings.notes == ["The status column of r.csv was not used: every row counts."]


def test_a_column_of_notes_is_not_taken_for_a_rater():
    sheet = "item,a,b,{}\n1,good,poor,ask again\n2,poor,Poor.,"
    ratings = read_ratings(source("r.csv", sheet.format("Remarks")))["value"]
    assert [rating.value for rating in ratings] == ["good", "poor", "poor", "poor"]
    with pytest.raises(UserError, match='line 2: "ask again" is in "to do", a column with no value that others use'):
        read_ratings(source("r.csv", sheet.format("to do")))


def test_formulas_stay_text_in_a_spreadsheet_and_come_back_unchanged():
    text = "".join(csv_lines([("item", "rater", "value"), ("=1+1", "@bo", "-2")]))
    assert text.splitlines()[1] == "'=1+1,'@bo,-2"
    assert read_ratings(source("r.csv", text)) == {"value": [Rating("=1+1", "@bo", "-2")]}
