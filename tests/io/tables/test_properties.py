import contextlib
import csv
import datetime
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from climgui.core.errors import ClimguiError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

SPELLINGS = [
    {"time": "%Y-%m-%d %H:%M"},
    {"Timestamp": "%Y%m%d%H%M"},
    {"Datum": "%d.%m.%Y %H:%M"},
    {"DATE": "%m/%d/%Y %I:%M %p"},
    {"date": "%d/%m/%Y", "time": "%H:%M"},
    {"when": "%d %b %Y %H:%M"},
    {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M"},
]
TITLES = ["", "Mast 3, level 2\n\n", "# exported 2021-03-04; 10 m\n", "Station;12\nHeight;3,5\n\n"]


@st.composite
def tables(draw):
    """The bytes of a table saved in some ordinary way, with its true times and values."""
    start = draw(st.datetimes(datetime.datetime(1850, 1, 1), datetime.datetime(2200, 1, 1)))
    step = datetime.timedelta(minutes=draw(st.sampled_from([10, 60, 1440, 10080])))
    names = draw(st.lists(st.sampled_from(["Tair (°C)", "été", "wind speed", "u"]), min_size=1, unique=True))
    value = st.one_of(st.integers(-5000, 5000).map(lambda n: n / 100), st.just(np.nan))
    rows = draw(st.lists(st.tuples(*[value] * len(names)), min_size=1, max_size=20))
    rows.append((1.5,) * len(names))
    times = [start.replace(second=0, microsecond=0) + n * step for n in range(len(rows))]
    spelling, mark = draw(st.sampled_from(SPELLINGS)), draw(st.sampled_from(".,"))
    blank = draw(st.sampled_from(["", "NA", "-9999", "NaN"]))
    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(text, delimiter=draw(st.sampled_from(",;\t|")), quoting=quoting, lineterminator="\n")
    writer.writerow([*spelling, *names])
    for n in draw(st.permutations(range(len(rows)))):
        cells = [blank if np.isnan(number) else str(number).replace(".", mark) for number in rows[n]]
        writer.writerow([*map(times[n].strftime, spelling.values()), *cells])
    whole = (draw(st.sampled_from(TITLES)) + text.getvalue()).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return whole.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))), times, rows


@seeded
@given(tables())
def test_any_ordinary_saving_reads_right_or_asks_for_the_order_of_dates(read, table):
    content, times, rows = table
    try:
        result = read(content)
    except ClimguiError as error:
        assert "can be read day first or month first" in str(error)
        assert max(time.day for time in times) <= 12
        return
    np.testing.assert_array_equal(result.data.time, np.array(times, "datetime64[s]").astype(np.int64))
    np.testing.assert_array_equal(result.data.to_dataarray().T, rows)


@seeded
@given(tables(), st.data())
def test_a_damaged_table_gives_a_sound_dataset_or_our_own_message(read, table, data):
    content = table[0]
    cut, resume = sorted(data.draw(st.tuples(*[st.integers(0, len(content))] * 2)))
    junk = data.draw(st.one_of(st.binary(max_size=4), st.text('019,;."\n -:e#', max_size=12).map(str.encode)))
    with contextlib.suppress(ClimguiError):
        result = read(content[:cut] + junk + content[resume:]).data
        assert (np.diff(result.time) > 0).all()
        assert all(variable.dtype == np.float64 and not np.isinf(variable).any() for variable in result.values())
