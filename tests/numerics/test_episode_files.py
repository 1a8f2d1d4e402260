import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics.errors import InputError
from numerics.files import table
from numerics.files.episodes import read_episodes, write_episodes
from numerics.log import Log

HEADER = "episode,step,state,action,reward,next_state,terminated"
ROWS = ["0,0,1,0,0.5,2,false", "0,1,2,1,-1.25,10,false", "1,0,2,1,3,11,true"]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "episodes.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_episodes(path)

    return read


def assert_clean(log, states=(1, 2, 10, 11), actions=(0, 1)):
    assert log.states.tolist() == list(states)
    assert log.actions.tolist() == list(actions)
    assert log.episode.tolist() == [0, 0, 1]
    assert log.step.tolist() == [0, 1, 0]
    assert log.state.tolist() == [0, 1, 1]
    assert log.action.tolist() == [0, 1, 1]
    assert log.reward.tolist() == [0.5, -1.25, 3]
    assert log.next_state.tolist() == [1, 2, 3]
    assert log.terminated.tolist() == [False, False, True]


SAME = {
    "clean": CLEAN,
    "shuffled": "\n".join([HEADER, *ROWS[::-1]]),
    "steps from 1": f"{HEADER}\n0,1,1,0,0.5,2,false\n0,2,2,1,-1.25,10,false\n1,1,2,1,3,11,true",
    "letter case": CLEAN.upper().replace("NEXT_STATE", "Next State"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,,\n,,\n"),
    "title": "Reward by episode, ward 3\n\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "index column": "\n".join([f",{HEADER}", *(f"{7 - i},{row}" for i, row in enumerate(ROWS))]),
    "other columns": "\n".join([f"{HEADER},note", *(f'{row},"a, b\nc"' for row in ROWS)]),
    "yes and 0": CLEAN.replace("true", "yes").replace("false", "0"),
    "blank for false": CLEAN.replace("false", ""),
    "labels as floats": CLEAN.replace(",2,false", ",2.0,false").replace(",10,", ",1.0e+01,"),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_read_as_the_clean_one(read, name):
    assert_clean(read(SAME[name]))


def test_text_labels_keep_their_spelling_and_sort_by_their_numbers(read):
    rows = ["p9,0,s1,NA,0.5,s2,no", "p9,1,s2,none,-1.25,s10,no", "p10,0,s2,none,3,s11,yes"]
    assert_clean(read("\n".join([HEADER, *rows])), ["s1", "s2", "s10", "s11"], ["NA", "none"])


def test_codes_keep_their_zeros_and_long_identifiers_their_digits(read):
    log = read(f"{HEADER}\n9007199254740992,0,007,a,0,010,0\n9007199254740993,0,010,a,0,007,0")
    assert log.states.tolist() == ["007", "010"]
    assert log.episodes == 2


def test_kinds_of_space_and_accent_do_not_make_new_labels(read):
    log = read(f"{HEADER}\n0,0,caf\u00e9 a,0,0,cafe\u0301\u00a0a,0")
    assert log.states.tolist() == ["café a"]


def test_a_terminated_row_needs_no_next_state(read):
    assert read(CLEAN.replace("11", "")).states.tolist() == [1, 2, 10]


def test_short_episodes_may_all_be_marked_truncated(read):
    assert not read(CLEAN.replace("terminated", "truncated")).terminated.any()


REFUSED = [
    (CLEAN.replace("terminated", "Done"), "the column done may or may not mean"),
    (f"{HEADER}\n0,0,ill,0,0,ill.,0\n", "'ill.' may or may not be the 'ill'"),
    (f"{HEADER}\n0,0,ill,0,0,ｉｌｌ,0\n", "'ｉｌｌ' may or may not be the 'ill'"),
    (CLEAN.replace("0,1,2", "0,2,2"), "row 3, column step: episode '0' jumps from step 0 to step 2"),
    (CLEAN + ROWS[0], "row 5, column step: episode '0' has step 0 twice, here and in row 2"),
    (CLEAN.replace("1,0,2", "1,1,2"), "row 4, column step: episode '1' starts at step 1"),
    (CLEAN.replace("0,1,2", "0,0.5,2"), "row 3, column step: '0.5' is not a whole number"),
    (CLEAN.replace("0.5", "NaN"), "row 2, column reward: 'NaN' is not a number"),
    (CLEAN.replace("0.5", "1e999"), "row 2, column reward: '1e999' is over the limit"),
    (CLEAN.replace("0.5", ""), "row 2, column reward: the cell is empty"),
    ("title\n\n" + CLEAN.replace("\n", "\n\n \n").replace(",3,", ",x,"), "row 12, column reward"),
    (CLEAN.replace("0.5,2", "0.5,1"), "row 2, column next_state: '1' contradicts .* row 3, has state '2'"),
    (CLEAN.replace(",10,", ",,"), "row 3, column next_state: the cell is empty"),
    (CLEAN.replace("1,0,2,1", "1,0,NA,1"), "row 4, column state: 'NA' is a missing value"),
    (CLEAN.replace("1,0,2,1", "1,0,02,1"), "row 4, column state: '02' may or may not be the '2' of row 3"),
    (CLEAN.replace("1,0,2,1", "1,0,2,1.000"), "row 4, column action: '1.000' may or may not be"),
    (f"{HEADER}\n0,0,a,Left,0,b,0\n0,1,b,left,0,a,0", "row 3, column action: 'left' may or may not be"),
    (f"{HEADER}\n0,0,a\u200b,0,0,b,0", "row 2, column state: .* invisible"),
    (CLEAN.replace("true", "2"), "row 4, column terminated: '2' is neither true nor false"),
    (CLEAN.replace("true", ""), "row 4, column terminated: the cell is empty"),
    (CLEAN.replace("2,false", "2,true"), "row 2, column terminated: episode '0' is terminated here"),
    (CLEAN.replace("terminated", "note"), "row 4, column step: .* 1 of 2 steps; add a column named termin"),
    (CLEAN.replace("0.5", "0,5"), "row 2 does not have the 7 cells of the header in row 1, but 8"),
    (CLEAN.replace("-1.25,", ""), "row 3 does not have the 7 cells"),
    (CLEAN.replace(",", ";").replace("0.5", "0,5"), "row 3, column reward: .* different decimal marks"),
    (f"{HEADER}\n{ROWS[0]}".replace(",", ";").replace("0.5", "1,250"), "decimals or for thousands"),
    (CLEAN.replace("terminated", "Reward"), "columns 5 and 7 are both named reward"),
    (CLEAN.replace("action", "move"), "row 1: there is no column named action; .* 'move'"),
    ("\n".join(ROWS), "no header"),
    (HEADER, "no rows of data"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_doubtful_file_is_refused_with_the_cause_and_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.integers(0, len(CLEAN)), st.integers(0, 4), st.text('01,;".\n\r\x00 -eNA', max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, place, cut, insert):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(CLEAN[:place] + insert + CLEAN[place + cut :])
    try:
        log = read_episodes(path)
    except InputError:
        return
    assert np.isfinite(log.reward).all()
    assert (log.next_state[:-1] == log.state[1:])[~log.last[:-1]].all()


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="rows are over the limit"):
        read(CLEAN)
    monkeypatch.setattr(table, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="file is over the limit"):
        read(CLEAN)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_written_files_read_back_and_mark_both_kinds_of_ending(read, tmp_path, name):
    write_episodes(read(CLEAN), tmp_path / name)
    assert_clean(read_episodes(tmp_path / name))
    frame = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name)
    assert frame.truncated.tolist() == [False, True, False]
    assert_clean(read_episodes(frame))


def test_parquet_from_pandas_with_an_index_categories_and_floats(read, tmp_path):
    read(CLEAN)
    frame = pd.read_csv(tmp_path / "episodes.csv").astype({"next_state": float, "action": "category"})
    frame.set_index(["episode", "step"]).to_parquet(tmp_path / "a.parquet")
    assert_clean(read_episodes(tmp_path / "a.parquet"))
    frame.assign(reward=[0, np.nan, 1]).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match="row 2, column reward"):
        read_episodes(tmp_path / "b.parquet")
    frame.assign(state=[[1, 2]] * 3).to_parquet(tmp_path / "c.parquet")
    with pytest.raises(InputError, match="column state holds list"):
        read_episodes(tmp_path / "c.parquet")


def test_arrays_of_short_episodes_must_say_how_they_end():
    arrays = np.zeros((2, 3)), np.zeros((2, 2)), [[1, 2], [3, np.nan]]
    log = Log.from_arrays(*arrays, lengths=[2, 1], terminated=[False, True])
    assert (log.reward.tolist(), log.terminated.tolist()) == ([1, 2, 3], [False, False, True])
    with pytest.raises(InputError, match="must say which"):
        Log.from_arrays(*arrays, lengths=[2, 1])
    with pytest.raises(InputError, match=r"rewards\[1, 1\] is nan"):
        Log.from_arrays(*arrays)
