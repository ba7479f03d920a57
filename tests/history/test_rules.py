"""The rules of docs/history.md, each on the shortest history that shows it."""

import pytest

from pytest_gherkinreports.formats.history import remarks
from pytest_gherkinreports.history.comparison import remember

from .nights import night, play, result

STEADY = {f"steady {number}": "P" for number in range(9)}


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


def last_of(db, letters, **facts):
    """The history of a test with these results, oldest first. With "-" it is left out of a run."""
    for day, letter in enumerate(letters):
        histories = play(db, day, STEADY | ({} if letter == "-" else {"A": letter}), **facts)
    return histories["A"]


@pytest.mark.parametrize(
    ("letters", "change", "since"),
    [
        ("F", "new", None),
        ("S", "new", None),
        ("SSF", "new", None),
        ("PR", "unchanged", None),
        ("FS", "unchanged", None),
        ("PF", "broken", None),
        ("RS-F", "broken", None),
        ("PFFP", "fixed", 1),
        ("FR", "fixed", 0),
        ("FPFS-F", "still_failing", 2),
        ("PP" + "F" * 25, "still_failing", 2),
        ("P" + "-" * 25 + "F", "broken", None),
        ("F" + "S" * 25 + "P", "fixed", 0),
    ],
)
def test_a_change_is_judged_against_the_last_pass_or_failure(db, letters, change, since):
    history = last_of(db, letters)
    assert (history.change, history.since) == (change, since)
    assert history.results == letters.replace("-", "")[-20:]


@pytest.mark.parametrize(
    ("letters", "signs", "rate"),
    [
        ("PPPR", ("retry",), 0.25),
        ("R" + "P" * 20, (), 0),
        ("PPFFPP", (), 0),
        ("PFPF", (), 0),
        ("PPFFFPPPFFFPP", (), 0),
        ("PFPFP", ("changing",), 0.4),
        ("PFPPPPPPFPPPPPPF", ("changing",), 0.188),
    ],
)
def test_flaky_on_changing_commits(db, letters, signs, rate):
    history = last_of(db, letters)
    assert (history.flaky, history.flaky_rate) == (signs, rate)


def test_both_results_on_one_commit_are_flaky_unless_the_checkout_was_edited(tmp_path):
    assert last_of(tmp_path / "1.db", "PFPP", commit="c").flaky == ("same_commit",)
    assert last_of(tmp_path / "2.db", "PFPP", commit="c", modified=True).flaky == ()


@pytest.mark.parametrize(
    ("size", "felled", "letter", "is_outage"),
    [
        (1, 1, "D", True),
        (3, 3, "F", True),
        (10, 6, "F", True),
        (10, 2, "D", True),
        (100, 10, "D", True),
        (10, 1, "D", False),
        (10, 5, "F", False),
        (10, 9, "U", False),
        (100, 9, "D", False),
    ],
)
def test_an_outage_makes_nothing_flaky(db, size, felled, letter, is_outage):
    good = {str(number): "P" for number in range(size)}
    bad = good | {str(number): letter for number in range(felled)}
    changes = [play(db, day, each, commit="c")["0"] for day, each in enumerate([good, bad, bad, good])]
    assert [each.change for each in changes] == ["new", "broken", "still_failing", "fixed"]
    assert (changes[-1].results, bool(changes[-1].flaky)) == (
        ("POOP", False) if is_outage else ("PFFP", True)
    )


@pytest.mark.parametrize(
    ("letters", "seen"),
    [
        ("D", "A server could not be reached"),
        ("DDFPPP", "A server could not be reached"),
        ("FFFFFP", "Many tests failed at once"),
        ("DFFFFP", "Many tests failed at once"),
    ],
)
def test_a_server_is_blamed_only_if_it_was_not_reached(db, letters, seen):
    for day, each in enumerate(["P" * len(letters), letters]):
        remember(run := night(day, [result(str(number), letter) for number, letter in enumerate(each)]), db)
    assert list(remarks(run)) == [f"{seen}: those failures will make no test flaky."]


def test_a_shard_that_runs_again_is_compared_with_its_first_try_and_the_others_count_once(db):
    def merge_of(inputs, letter):
        run = night(1, [result("again", letter), result("kept", "R"), result("red", "G")], inputs=inputs)
        remember(run, db)
        return [(test.history.results, test.history.change) for test in run.tests]

    play(db, 0, {"again": "P", "kept": "P", "red": "P"})
    first = merge_of(("one", "two"), "F")
    second = merge_of(("one again", "two"), "P")
    assert second == [("PFP", "fixed"), ("PR", "unchanged"), ("PF", "broken")]
    assert (merge_of(("one", "two"), "F"), merge_of(("one again", "two"), "P")) == (first, second)
    after = play(db, 2, {"again": "P", "kept": "P", "red": "P"})
    assert [each.results for each in after.values()] == ["PFPP", "PRP", "PFP"]
    assert after["again"].flaky == ("same_commit",)


def test_many_old_failures_are_no_outage(db):
    red = {str(number): "F" for number in range(8)}
    for day in range(8):  # They break one by one.
        play(db, day, STEADY | dict.fromkeys(red, "P") | dict(list(red.items())[:day]))
    assert play(db, 9, red | {"steady 0": "F"})["steady 0"].results.endswith("PF")


def test_a_changed_cause_is_told_once_and_an_outage_is_no_change(db):
    everything = dict.fromkeys([*STEADY, "A"], "D")
    nights = [STEADY | {"A": letter} for letter in "FFGG"]
    causes = [play(db, day, each)["A"].earlier_cause for day, each in enumerate(nights)]
    assert causes == ["", "", "AssertionError: the total is wrong", ""]
    play(db, 4, everything)
    assert play(db, 5, nights[-1])["A"].earlier_cause == ""


@pytest.mark.parametrize(
    ("before", "now", "usual"),
    [
        ([200, 210, 190, 205, 195], 420, 200),
        ([200, 210, 190, 205], 420, None),
        ([200, 900, 150, 700, 400, 250], 1500, None),
        ([2000] * 5, 2900, None),
        ([2, 2, 2, 2, 2], 60, None),
        ([200] * 10 + [900, 900], 900, 200),
        ([200] * 10 + [900] * 6, 900, None),
    ],
)
def test_slower_is_judged_against_a_tests_own_spread(db, before, now, usual):
    for day, ms in enumerate([*before, now]):
        remember(run := night(day, [result("A", ms=ms)]), db)
    assert run.tests[0].history.usual_duration == (usual and usual * 10**6)


def test_a_slow_machine_is_said_once(db):
    for day, pace in enumerate([1, 1, 1, 1, 1, 2]):
        times = [300 * pace] * 29 + [300 if pace == 1 else 1500]
        remember(run := night(day, [result(str(n), ms=ms) for n, ms in enumerate(times)]), db)
    assert run.history.pace == 2
    assert [test.scenario.name for test in run.tests if test.history.usual_duration] == ["29"]


@pytest.mark.parametrize(("trunk", "base"), [("main", ""), ("master", ""), ("develop", "develop")])
def test_a_branch_is_compared_with_itself_and_at_first_with_its_base(db, trunk, base):
    def changes(day, branch, **letters):
        return {name: each.change for name, each in play(db, day, letters, branch=branch, base=base).items()}

    changes(0, trunk, A="P", B="F", C="P")
    changes(1, "other", A="F", B="P", C="F")
    assert changes(2, "topic", A="F", B="F") == {"A": "broken", "B": "still_failing"}
    assert changes(3, trunk, A="P", B="P", C="F", D="F") == {
        "A": "unchanged",
        "B": "fixed",
        "C": "broken",
        "D": "new",
    }
    later = play(db, 4, dict.fromkeys("ABCD", "P"), branch="topic", base=base)
    assert {name: each.results for name, each in later.items()} == {
        "A": "PFP",
        "B": "FFP",
        "C": "PFP",
        "D": "FP",
    }


def test_each_label_is_a_series_of_its_own(db):
    play(db, 0, {"A": "P"}, label="staging")
    assert play(db, 1, {"A": "F"}, label="live")["A"].change == "new"
    assert play(db, 2, {"A": "F"}, label="staging")["A"].change == "broken"


def test_a_run_added_twice_or_late_is_compared_with_those_before_it(db):
    play(db, 0, {"A": "P"})
    first = play(db, 2, {"A": "F"})
    play(db, 3, {"A": "P"})
    assert play(db, 2, {"A": "F"}) == first
    assert play(db, 1, {"A": "R"})["A"].results == "PR"
    assert play(db, 4, {"A": "P"})["A"].results == "PRFPP"


def test_files_with_the_same_tests_keep_their_own_past_when_they_move_together(db):
    for day, folder in enumerate(["old", "new", "old"]):
        tests = [result("A", each, path=f"{folder}/{name}.feature") for name, each in ("yF", "xP")]
        remember(run := night(day, tests), db)
    assert [test.history.results for test in run.tests] == ["FFF", "PPP"]


def test_a_file_of_other_steps_or_mostly_other_scenarios_has_not_moved(db):
    remember(night(0, [result("A", path="old.feature")]), db)
    other_steps = result("A", path="x.feature")
    other_steps.last.steps[0].gherkin.text = "something else"
    remember(run := night(1, [other_steps, *(result(name, path="y.feature") for name in "ABC")]), db)
    assert {test.history.change for test in run.tests} == {"new"}


def test_a_copy_that_was_taken_for_a_move_is_parted_from_its_original(db):
    for day, paths in enumerate([["a"], ["b"], ["a", "b"], ["a", "b"]]):
        tests = [result("A", "F" if day > 1 and each == "a" else "P", path=each) for each in paths]
        remember(run := night(day, tests), db)
    assert [(test.history.change, test.history.flaky) for test in run.tests] == [
        ("still_failing", ()),
        ("unchanged", ()),
    ]
