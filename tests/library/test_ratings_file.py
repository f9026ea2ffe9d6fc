import pytest

from secondread.agreement.ratings import Rating
from secondread.errors import UserError
from secondread.formats.ratings import read_ratings
from secondread.formats.tables import csv_lines
from tests.samples import source

EXPECTED = {"value": [Rating("u1", "Zoé", "1.5"), Rating("u1", "Bo", "2"), Rating("u2", "Bo", "3")]}


@pytest.mark.parametrize(
    "content",
    [
        "item,rater,value,note\nu1,Zoé,1.5,x\nu1,Bo,2,\nu2,Zoé,,\nu2,Bo,3,\n",
        "item,Zoé,Bo\nu1,1.5,2\nu2,,3\n",
        "Ratings, week 1\r\n\r\n Item ;Zoé;Bo;\r\nu1;1,5;2,0;\r\n;;;\r\nu2;NA; 3;\r\n".encode("cp1252"),
        "ITEM\tRater\tValue\nu1\tZoé\t1.50\nu1\tBo\t2\nu2\tbo \t3\n".encode("utf-16"),
    ],
)
def test_sheets_as_people_save_them_read_alike(content):
    assert read_ratings(source("r.csv", content)) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("u1,a,1\nu1,a,2", {}, "r.csv, line 3: a already rated item u1 on line 2"),
        ("u1,a,9", {"scale": list("12345")}, 'line 2: "9" is not on the scale'),
        ("u1,a,good", {"level": "ordinal"}, "Give the order of the words with --scale"),
        ("u1,a,1\nu1,b,2\nu2,a,3\nu2,b,about 3", {}, 'line 5: "about 3" is not a number, unlike the other'),
        ("u1,,1", {}, "line 2: this rating has no rater"),
        ("u1,a,1,5", {}, "line 2: cell 4 has a value, but its column has no name"),
    ],
)
def test_ambiguous_sheets_name_the_line_and_the_cause(rows, options, message):
    with pytest.raises(UserError, match=message):
        read_ratings(source("r.csv", f"item,rater,value\n{rows}"), **options)


def test_a_long_sheet_that_lacks_a_column_is_not_taken_for_a_wide_one():
    with pytest.raises(UserError, match='has no "value" column'):
        read_ratings(source("r.csv", "item,rater,grade\nu1,a,1"))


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
