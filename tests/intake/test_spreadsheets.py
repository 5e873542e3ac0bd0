"""Sheets as growers keep them give the records of a clean one, or a message with the cause."""

import csv
import io
from datetime import date, datetime, time

import openpyxl
import pytest

from trapcount.core.errors import SheetError
from trapcount.intake.spreadsheets.counts import read_counts
from trapcount.intake.spreadsheets.table import Hints
from trapcount.intake.spreadsheets.traps import read_traps
from trapcount.intake.spreadsheets.weather import read_measurements

KNOWN = "North", "South", "7"


def text(lines):
    return ("a.csv", lines.replace("|", "\n").encode())


def book(merged=(), **sheets):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name.lstrip("_"))
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    workbook.save(stream)
    return ("a.xlsx", stream.getvalue())


def as_book(lines):
    rows = csv.reader(lines.split("|"))
    return book(Sheet1=[[int(c) if c.isdecimal() else c or None for c in row] for row in rows])


def counts(source, **hints):
    records = read_counts(source, Hints(**hints), KNOWN).records
    return sorted((r.trap, f"{r.time:%Y-%m-%d}", r.class_.lower(), r.insects) for r in records)


SEASON = [
    ("North", "2026-06-08", "thrips", 3), ("North", "2026-06-08", "whitefly", 10),
    ("North", "2026-06-15", "thrips", 4), ("North", "2026-06-15", "whitefly", 12),
    ("South", "2026-06-08", "thrips", 0), ("South", "2026-06-08", "whitefly", 1),
    ("South", "2026-06-15", "thrips", 2), ("South", "2026-06-15", "whitefly", 5),
]  # fmt: skip
LAYOUTS = {
    "long": "trap,date,species,count|" + "|".join(",".join(map(str, row)) for row in SEASON),
    "long with totals": "trap,date,species,count|North,2026-06-08,Total,13|North total,,,29|,,Total,37|"
    + "|".join(",".join(map(str, row)) for row in SEASON),
    "species across": "Trap,Date,Whitefly,Thrips,Total,Notes|North,8/6/2026,10,3,13,2 lures|North,15/6/2026,12,4,16|"
    "South,8/6/2026,1,,1|South,15/6/2026,5,2,7|Total,,28,9,37|Average,,7,2.25,9.25",
    "labels only where they change": "Date,Trap,Whitefly count,Thrips (no.)|8 June 2026,North,10,3|,South,1,0|15 June 2026,North,12,4|,South,5,2",
    "traps across": "Week,Pest,North,South,Sum|2026-W24,whitefly,10,1,11|2026-W24,thrips,3,0,3|2026-W25,whitefly,12,5,17|2026-W25,thrips,4,2,6",
    "dates across": "Trap,Pest,2026-06-08,2026-06-15,2026-06-22,Season total|North,whitefly,10,12,,22|North,thrips,3,4,,7|South,whitefly,1,5,,6|South,thrips,0,2,,2",
    "weeks across under a title": "Scouting 2026||Trap,Pest,Wk 24,week_25|North,whitefly,10,12|North,thrips,3,4|South,whitefly,1,5|South,thrips,0,2",
    "year and week": "#,Year,Week,Trap,Whitefly,Thrips|1,2026,24,North,10,3|2,2026,25,North,12,4|3,2026,24,South,1,0|4,2026,25,South,5,2",
    "year, month and day": "Year,Month,Day,Trap,Whitefly,Thrips|2026,6,8,North,10,3|2026,June,15,North,12,4|2026,6,8,South,1,0|2026,6,15,South,5,2",
    "traps over species": ",North,,South,|Date,Whitefly,Thrips,Whitefly,Thrips|2026-06-08,10,3,1,0|2026-06-15,12,4,5,2",
    "species under traps": "Date,North,,South,|,Whitefly,Thrips,Whitefly,Thrips|2026-06-08,10,3,1,0|2026-06-15,12,4,5,2",
    "species under dates": "Trap,2026-06-08,,2026-06-15,|,Whitefly,Thrips,Whitefly,Thrips|North,10,3,12,4|South,1,0,5,2",
    "a total in another language": "Trap,Date,Total whitefly,Thrips,Yhteensä|North,2026-06-08,10,3,13|North,2026-06-15,12,4,16|South,2026-06-08,1,0,1|South,2026-06-15,5,2,7",
    "running totals": "Trap,Date,Whitefly,Thrips,Cum. thrips,Tot.|North,2026-06-08,10,3,3,13|North,2026-06-15,12,4,7,16|South,2026-06-08,1,0,0,1|South,2026-06-15,5,2,2,7",
    "a row of units": "Trap,Date,Whitefly,Thrips|,,per card,per card|North,08.06.26,10,3|North,15.06.26,12,4|South,08.06.26,1,0|South,15.06.26,5,2",
}


@pytest.mark.parametrize("form", [text, as_book])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_counts(layout, form):
    assert counts(form(LAYOUTS[layout])) == SEASON


@pytest.mark.parametrize(
    ("lines", "hints"),
    [
        ("date,North|2026-06-08,10", {"class_": "whitefly"}),
        (",North|2026-06-08,10", {"class_": "whitefly"}),
        ("date,Whitefly|2026-06-08,10", {"trap": "North"}),
        ("Week,24|North,10", {"class_": "whitefly", "year": 2026}),
        ("Date,8 Jun|whitefly,10", {"trap": "North", "year": 2026}),
        (",2026-06-08|North,10", {"class_": "whitefly"}),
        ("trap,date,whitefly,Temp|North,06/08/26,10,21", {"date_order": "mdy", "columns": {"temp": "ignore"}}),
        ("Falle;Tag;Art;Anzahl|North;46181;whitefly;10", {"columns": {"Falle": "trap", "Tag": "date", "Art": "class", "Anzahl": "count"}}),
    ],
)  # fmt: skip
def test_the_user_can_say_what_a_sheet_does_not(lines, hints):
    assert counts(text(lines), **hints) == [("North", "2026-06-08", "whitefly", 10)]


def test_columns_are_new_traps_only_when_asked():
    sheet = text("date,East,Trap 7,12|2026-06-08,1,2,3")
    with pytest.raises(SheetError, match="'East' is not a trap of the store"):
        counts(sheet)
    assert [row[0] for row in counts(sheet, add_traps=True)] == ["12", "7", "East"]


def test_times_exposures_and_sites():
    lines = (
        "Site,Trap,Date set,Date,Time,Count|A,7,1/6/2026,15/6/2026,12:00,3|B,7,,15/6/2026,2.30 pm,4"
    )
    first, second = read_counts(text(lines), Hints()).records
    assert (first.site, first.days, second.site, second.days) == ("A", 14, "B", None)
    assert second.time == datetime(2026, 6, 15, 14, 30)
    [week] = read_counts(text("trap,week,count|7,2026-W01,5"), Hints()).records
    assert (week.time.date(), week.days) == (date(2025, 12, 29), 7)


def test_a_farm_is_the_site_where_it_tells_traps_apart():
    lines = "Farm,Trap,Date,Count|A,7,2026-06-01,3|B,7,2026-06-02,30"
    assert [row.site for row in read_counts(text(lines), Hints()).records] == ["A", "B"]


def test_a_total_with_no_species_beside_it_counts_insects():
    lines = "trap,date,species,count|North,2026-06-08,Total,7"
    assert counts(text(lines)) == [("North", "2026-06-08", "insect", 7)]


def test_every_column_and_line_is_accounted_for():
    reading = read_counts(text(LAYOUTS["species across"]), Hints(), KNOWN)
    assert [(column.header, column.use) for column in reading.columns] == [
        ("Trap", "trap"),
        ("Date", "date"),
        ("Whitefly", "counts of Whitefly"),
        ("Thrips", "counts of Thrips"),
        ("Total", "a total, not stored"),
        ("Notes", ""),
    ]
    assert reading.notes == ["Left out as totals: line 6, 7."]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("trap,date,count,thrips|7,2026-06-08,1,2", "'thrips' holds numbers that would be left unread"),
        ("trap,date,thrips,Temp (C)|7,2026-06-08,1,21", "'Temp .C.' holds numbers"),
        ("trap,date,thrips,Cumulative aphids|7,2026-06-08,1,2", "'Cumulative aphids' holds numbers"),
        ("trap,date,thrips,Block|7,2026-06-08,1,2", "'Block' holds numbers"),
        ("trap,date,species,count,males|7,2026-06-08,moth,3,2", "'males' holds numbers"),
        ("trap,date,count|7,2026-06-08,1,5", "line 2: '5' stands in a column with no header"),
        ("trap,date,total|7,2026-06-08,1", "could be the catch since the last check"),
        ("trap,date,a,b,total|7,2026-06-08,1,2,4", "line 2: the counts add up to 3"),
        ("trap,date,count (per day)|7,2026-06-08,2", "is in 'per day'"),
        ("trap,date,count|7,26-06-08,1|7,26-06-15,1", "line 2: .* a year that could be a day"),
        ("trap,date,count|7,Jun-26,1", "a year that could be a day"),
        ("Season 2025|trap,W51,W52,W1|7,1,2,3", "'W1' seems to be in the year after 2025"),
        ("trap,week,count|7,23,1", "no year"),
        ("trap,week,count|7,2025-W53,1", "not a date"),
        ("trap,date,count|7,03/06/2026,1", "day or month first"),
        ("trap,date,count|7,13/06/2026,1|7,06/14/2026,1", "line 3: .* like those above"),
        ("trap,date,count|7,2026-02-30,1", "not a date"),
        ("trap,date,time,count|7,2026-06-08,25:00,1", "not a time of day"),
        ("trap,date,count|7,2026-06-08,1|7,,2", "line 3: the date is empty"),
        ("trap,date,count|7,2026-06-08,1|,2026-06-15,2", "line 3: the trap is empty"),
        ("trap,date,count|7,2026-06-08,-1", "not a whole number"),
        ("trap,date,thrips|7,2026-06-08,2.5", "not a whole number"),
        ("trap,date,thrips|7,2026-06-08,>100", "not a number"),
        ("trap,date,count|7,2026-06-08,1.200", "ambiguous"),
        ("trap,date,count|7,2026-06-08,1|7,2026-06-08,2", "line 3: line 2 has the same"),
        ("trap,date,count,count|7,2026-06-08,1,2", "two columns for count"),
        ("trap,date,a,b,total|7,2026-06-01,1,2,3|7,2026-06-08,,,12", "line 3: the counts add up to 0"),
        ('trap,date,count,notes|7,2026-06-01,1,"dusty|7,2026-06-08,2', "line 2: a quotation mark"),
        ('trap,date,count,notes|7,2026-06-01,1,"|7,2026-06-08,2,"|7,2026-06-15,3,', "line 2: a quotation mark"),
        pytest.param('trap,date,count,notes|7,2026-06-01,1,"' + "|7,2026-06-08,2," * 10_000, "line 2: a quotation mark", id="long quote"),
        ("trap,count|7,1", "no header"),
        ("", "no header"),
    ],
)  # fmt: skip
def test_what_is_unclear_or_impossible_is_named(lines, cause):
    with pytest.raises(SheetError, match=cause):
        counts(text(lines))


def test_a_workbook_of_years_and_traps_with_typed_and_merged_cells():
    source = book(
        Traps=[["trap", "lat"], ["North", 52.125]],
        _2025=[["Trap", "Week", "Moths"], [7, 24, 1200]],
        North=[["Date", "Time", "Moths"], [date(2026, 6, 8), time(9, 30), 2]],
        Weather=[["date", "tmin", "tmax"], [datetime(2026, 6, 8), 1.125, 20]],
        Summary=[["Trap", "Date", "Moths"], [7, date(2026, 6, 8), 1202]],
    )
    assert counts(source) == [
        ("7", "2025-06-09", "moths", 1200),
        ("North", "2026-06-08", "moths", 2),
    ]
    assert counts(source, sheet="summary") == [("7", "2026-06-08", "moths", 1202)]
    assert read_traps(source, Hints(sheet="Traps")).records[0].fields == {"latitude": 52.125}
    [day] = read_measurements(source, Hints(sheet="Weather")).records
    assert day.values == {"tmin": 1.125, "tmax": 20}
    rows = [["Trap", "Date", "Count"], [7, date(2026, 6, 8), 1], [None, date(2026, 6, 15), 2]]
    assert [row[0] for row in counts(book(["A2:A3"], S=rows))] == ["7", "7"]
    with pytest.raises(SheetError, match="merged cell"):
        counts(book(["A2:A3", "C2:C3"], S=rows))


def test_files_that_cannot_be_read_are_refused_quickly():
    whole = book(S=[["trap", "date", "count"], [7, "2026-06-08", "#REF!"]])
    far = book(S=[["trap"], *[[]] * 5000, {"XFD": 1}])
    for content, cause in (
        (whole[1], "'#REF!' is not a number"),
        (whole[1][:900], "damaged"),
        (far[1], "million cells"),
        ("trap,date\n粘".encode("utf-16"), "not UTF-8"),
        (bytes(50_000_001), "limit of 50 MB"),
    ):
        with pytest.raises(SheetError, match=cause):
            counts(("a", content))


@pytest.mark.parametrize(
    "lines",
    [
        'trap,width (in),height (in),threshold,lat,lon|North,3,5,"1,400",52.125,-5.5|Total,,,1400',
        "Name;Card width [mm];height_in;Threshold (per day);Lat;Lon|North;76,2;5;200;52,125;-5,5",
        "trap,width,height,threshold,lat,lon (W)|,in,cm,per card per week,,|North,3,12.7,1400,52.125,5.5",
        "trap,width,height,threshold,lat,lon|no.,in,in,,,|7,3,5,1400,52°07\u201930\u201dN,-5.5",
        "trap;width;height;threshold;lat;lon|North;3 in;127mm;1 400;52°07'30\"N;5,5 W",
    ],
)
def test_traps_in_any_units(lines):
    [trap] = read_traps(text(lines), Hints()).records
    assert trap.fields == {"card_width": 7.62, "card_height": 12.7, "threshold": 1400, "latitude": 52.125, "longitude": -5.5}  # fmt: skip


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('trap,threshold|a,"1,500"', "ambiguous"),
        ("trap,width (cubits)|a,1", "unit 'cubits'"),
        ("trap,lat|a,5 E", "not a latitude"),
        ("trap,lat|a,52°75'N", "too many minutes"),
        ("trap,elevation|a,120", "left unread"),
        ("trap,lat|a,1|A,2", "line 3: line 2 has the same"),
    ],
)
def test_unclear_traps(lines, cause):
    with pytest.raises(SheetError, match=cause):
        read_traps(text(lines), Hints())


def test_a_datum_in_the_header_is_no_hemisphere():
    [trap] = read_traps(text("trap,Longitude (WGS84)|a,5.5"), Hints()).records
    assert trap.fields == {"longitude": 5.5}


def weather(lines):
    return [day.values for day in read_measurements(text(lines), Hints()).records]


@pytest.mark.parametrize(
    "lines",
    [
        "date,tmin,tmax,rain|2026-06-01,10,20.5,0",
        "Date,Temp (min),Temp (max),Rain (mm),Sky|2026-06-01,10,20.5,T,clear|Total,,,0",
        "date;MinTemp;Max air temperature °C;rain|;°C;°C;mm|1.6.2026;10;20,5;0",
        "date,low,high,rain|2026-06-01,10°C,20.5°C,0|2026-06-02,-9999,999.9,-99",
        "date,tmin,tmax,rain,Wind speed|2026-06-01,10,20.5,0,999.9|2026-06-02,,,999.9,999",
        "site,date,name,value|,2026-06-01,tmin,10|,2026-06-01,tmax,20.5|,2026-06-01,rain,0",
    ],
)
def test_daily_weather(lines):
    assert weather(lines) == [{"tmin": 10, "tmax": 20.5, "rain": 0}]


def test_thousands_follow_the_sheets_own_decimal_mark():
    assert weather('date,radiation,rain|2026-06-01,"1,250",0.2')[0]["radiation"] == 1250
    assert weather("date;radiation;rain|2026-06-01;1,250;0,2")[0]["radiation"] == 1.25


def test_hourly_weather_gives_whole_days():
    hours = [
        f"2026-06-{1 + h // 24:02},{h % 24}:00,{10 + h % 24},0.5,{50 + h % 2}" for h in range(27)
    ]
    reading = read_measurements(text("|".join(["Date,Time,Temp,Rain,RH", *hours])), Hints())
    assert [day.values for day in reading.records] == [
        {"temp": 21.5, "tmin": 10, "tmax": 33, "rain": 12, "rh": 50.5}
    ]
    assert "Left out for a gap of over 6 hours: 2026-06-02." in reading.notes


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("date,tmin,tmax|2026-06-01,10,205", "205 is impossible"),
        ("date,tmin (C),tmax (C)|2026-06-01,10,75", "75 is impossible"),
        ("date,tmin,tmax|2026-06-01,20,10", "tmin is above tmax"),
        ("date,tmin,tmax|2026-06-01,11,99.9", "impossibly far below"),
        ("date,tmin (C),tmax (F)|2026-06-01,10,70", "all be in °C"),
        ("date,rain|2026-06-01,-3", "impossible"),
        ("date,rain|2026-06-01,1|2026-06-01,2", "line 3: .* two different values"),
        ('date,radiation|2026-06-01,"1,250"|2026-06-02,980', "ambiguous"),
        ("week,rain|2026-W23,1", "each day"),
    ],
)
def test_impossible_weather(lines, cause):
    with pytest.raises(SheetError, match=cause):
        weather(lines)


@pytest.mark.parametrize(
    "weeks",
    [
        "w/c 1 June,w/c 8 June",
        "W/C Sun 31 May,Week commencing 7 June 2026",
        "w/e 7 June,week ending 12 Jun",
        "Week 23 (1 Jun),Week 24 (8 Jun)",
        "Wk 23 (1/6),Wk 24 - 7/6",
        "2026-23,2026-24",
        "23/2026,24/2026",
    ],
)
def test_weeks_as_people_head_them(weeks):
    first, second = weeks.split(",")
    for sheet in (f"trap,{weeks}|North,3,4", f"week,North|{first},3|{second},4"):
        rows = read_counts(text(sheet), Hints(year=2026), KNOWN).records
        assert [(r.time.date(), r.insects, r.days) for r in rows] == [
            (date(2026, 6, 1), 3, 7),
            (date(2026, 6, 8), 4, 7),
        ]


@pytest.mark.parametrize("heads", ["2026-05,2026-06", "2024-25,2025-26", "Week 23 (9 Jun),Week 25"])
def test_months_winters_and_weeks_that_miss_their_date_are_not_guessed(heads):
    with pytest.raises(SheetError):
        counts(text(f"trap,{heads}|North,3,4"), year=2026)


def test_a_remark_may_have_several_lines_and_commas():
    lines = (
        'trap,date,count,notes|7,2026-06-01,1,"dusty,|wet, torn, old, 2 lures"|7,2026-06-08,2,"ok'
    )
    assert [row[3] for row in counts(text(lines))] == [1, 2]


@pytest.mark.parametrize(
    "lines",
    [
        "date,North,South,Total|2026-06-01,3,,3|2026-06-08,4,9,13|2026-06-15,,,0|,,,16",
        "trap,2026-06-01,2026-06-08,Total|North,3,4,7|South,,9,9",
    ],
)
def test_a_total_does_not_make_a_skipped_check_a_count_of_0(lines):
    assert [(trap, n) for trap, _, _, n in counts(text(lines))] == [("North", 3), ("North", 4), ("South", 9)]  # fmt: skip


@pytest.mark.parametrize("name", ["NA", "# 1", "W1"])
def test_a_traps_name_is_no_blank_comment_or_week(name):
    for lines in (
        f"trap,date,count|# a comment|A,2026-06-01,1|{name},2026-06-08,2|{name},2026-06-15,3",
        f"date,A,{name}|2026-06-01,1,|2026-06-08,,2|2026-06-15,,3",
    ):
        rows = read_counts(text(lines), Hints(), ("A", name)).records
        assert [(row.trap, row.insects) for row in rows] == [("A", 1), (name, 2), (name, 3)]


def test_two_columns_cannot_be_given_one_role():
    with pytest.raises(SheetError, match="two columns for count"):
        counts(text("trap,date,a,b|7,2026-06-01,3,4"), columns={"a": "count", "b": "count"})


@pytest.mark.parametrize(
    "lines",
    ["trap,site|N,Farm|E,Farm", "trap|east/1|east/2", "trap,timezone|C,Europe/Oslo|D,Europe/Oslo"],
)
def test_the_first_trap_is_no_row_of_units(lines):
    assert len(read_traps(text(lines), Hints()).records) == 2


def test_the_first_day_is_no_row_of_units():
    assert weather("date,rain|13/06/2026,T|14/06/2026,2") == [{"rain": 0}, {"rain": 2}]


def test_an_air_pressure_of_nines_is_no_code():
    assert weather("date,pressure|2026-06-01,999.9") == [{"pressure": 999.9}]


def test_one_sheets_weather_does_not_replace_anothers():
    east, west = ([["date", "tmin"], ["2026-06-01", value]] for value in (3, 9))
    assert read_measurements(book(A=east, B=east), Hints()).records
    with pytest.raises(SheetError, match=r"'B', line 2: .*'A', line 2 has another value for tmin"):
        read_measurements(book(A=east, B=west), Hints())
