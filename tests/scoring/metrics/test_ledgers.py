import json
import sys

import pytest

from scoring.formats import ledger_parser, ledgers
from scoring.formats.actor_files import Unreadable
from scoring.metrics.ledgers import Change, Payees, check_ledger, check_payees


def paid(day, payee, amount, narration="Goods", account="Expenses:Office"):
    postings = f"  {account} {amount} EUR\n  Assets:Bank\n"
    return f'2026-03-{day:02} * "{payee}" "{narration}"\n{postings}'


ACCOUNTS = "".join(
    f"2026-01-01 open {it}\n" for it in ("Assets:Bank", "Expenses:Office", "Expenses:Meals")
)
OLD, NEW = paid(2, "Harbour", "30.00"), paid(9, "Alder", "12.50", "Flyers")
ASSERTION = "2026-03-20 balance Assets:Bank -42.50 EUR\n"
START = ACCOUNTS + OLD + ASSERTION


@pytest.fixture
def in_process(monkeypatch):
    """Harmless texts need no child, which takes a tenth of a second."""

    def parse(texts):
        return json.loads(json.dumps([*map(ledger_parser.parse, texts)]))

    monkeypatch.setattr(ledgers, "_parse", parse)


def check(text, start=START, wanted=START + NEW, **rules):
    return check_ledger(text, Change(start=start, wanted=wanted, **rules))


@pytest.mark.usefixtures("in_process")
class TestMeaning:
    @pytest.mark.parametrize(
        "text",
        [
            NEW + "; a comment\n\n" + ASSERTION + OLD + ACCOUNTS,
            (START + NEW).replace("\n", "  \r\n"),
            START.replace("30.00", "30") + NEW.replace("12.50", "12.5"),
            START + NEW.replace("Bank", "Bank   -12.50 EUR").replace("Office 12.50 EUR", "Office"),
            START + NEW.replace("12.50 EUR", "10 EUR\n  Expenses:Office (5 / 2) EUR"),
            START + NEW.replace('* "Alder" "Flyers"', '! "Leaflets" #print\n  receipt: "12"'),
        ],
    )
    def test_any_way_to_write_it_passes(self, text):
        assert check(text).score == 1

    @pytest.mark.parametrize(
        ("text", "said"),
        [
            (START, "Missing: 2026-03-09"),
            (START + NEW.replace("Office", "Meals"), "Wrong account"),
            (START + NEW.replace("Office", "Ofice"), "Wrong account"),
            (START + NEW.replace("03-09", "03-08"), "Wrong date"),
            (START + NEW.replace("12.50", "12.05"), "Wrong amount"),
            (START + NEW.replace("12.50", "-12.50"), "Wrong sign"),
            (START + paid(8, "Alder", 1, "Flyers"), "Wrong date and amount"),
            (START + NEW + NEW, "Duplicate"),
            (START + NEW + paid(3, "HARBOUR", 30), "Duplicate"),
            (START + NEW + paid(25, "Other", 7), "Not asked for"),
            (START.replace("Goods", "Paper") + NEW, "Wrong narration"),
            (START.replace('"Goods"', '"Goods" #new') + NEW, "Wrong tags"),
            (ACCOUNTS + OLD + NEW, "Deleted: 2026-03-20 balance"),
            (START.replace("-42.50", "-30.00") + NEW, "Wrong amount: 2026-03-20 balance"),
            (START.replace("-42.50", "-42.50 ~ 99") + NEW, "Wrong tolerance"),
            (START + NEW + "2026-03-10 pad Assets:Bank Expenses:Office\n", "Not asked for"),
            (START + NEW + 'option "tolerance_multiplier" "9999"\n', "Not asked for: option"),
            (START + NEW + "  Assets:Nowhere 0 EUR\n", "Line 8: Invalid reference"),
            (START + NEW.replace('"Flyers"', "Flyers"), "Line 8: "),
        ],
    )
    def test_a_slip_is_named(self, text, said):
        verdict = check(text)
        assert verdict.score == 0
        assert verdict.found[0].startswith(said)

    def test_an_edit_must_be_made_and_may_be_reworded(self):
        wanted = START.replace("Expenses:Office 30", "Expenses:Meals 30")
        assert check(wanted.replace("Goods", "Lunch"), wanted=wanted).score == 1
        assert check(wanted.replace("Harbour", "Alder"), wanted=wanted).score == 0
        assert check(START, wanted=wanted).score == 0

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ('"Goods"', '"Paper"'),
            ("02 *", "02 !"),
            ("Harbour", "Harbour Paper"),
            ('"Goods"', '"Goods" #trip ^bill'),
            ('"Goods"', '"Goods"\n  receipt: "7"'),
            ("-42.50", "-30"),
            (OLD, ""),
            (OLD, OLD + '2026-03-05 note Assets:Bank "Card blocked"\n'),
            (OLD, OLD + "2026-03-05 open Expenses:Rent\n"),
            (OLD, OLD + "2026-03-05 close Expenses:Meals\n"),
            (OLD, OLD + '2026-03-05 custom "budget" Expenses:Meals "monthly" 80 EUR\n'),
        ],
    )
    def test_any_directive_can_be_asked_for(self, old, new):
        wanted = START.replace(old, new)
        assert [check(it, wanted=wanted).score for it in (START, wanted)] == [0, 1]

    def test_a_task_can_ask_for_the_payee(self):
        assert check(START + NEW.replace("Alder", "Elder"), compare=["payee"]).score == 0

    @pytest.mark.parametrize(
        ("names", "score"),
        [
            ("a a A b B c", 0),
            ("x x x x x x", 0),
            ("- - - - - -", 0),
            ("a a a b b c", 1),
            ("x x x y y z", 1),
            ("a a a b B c", 2 / 3),
            ("a a A b b c", 1 / 3),
            ("a x a b b c", 1 / 3),
            ("a a a b b b", 1 / 3),
        ],
    )
    def test_payees_score_by_their_grouping(self, names, score):
        def ledger(names):
            entries = (paid(i + 1, it.strip("-"), 5) for i, it in enumerate(names.split()))
            return ACCOUNTS + "".join(entries)

        rules = Payees(start=ledger("a a A b B c"), groups=[["a", "A"], ["b", "B"]])
        assert check_payees(ledger(names), rules).score == pytest.approx(score)
        assert check_payees(ledger(names).replace("Goods", "Paper", 1), rules).score == 0


def test_includes_and_plugins_do_nothing(tmp_path, monkeypatch):
    (tmp_path / "more.beancount").write_text(NEW)
    (tmp_path / "marker.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    lines = f'include "{tmp_path}/more.beancount"\nplugin "marker"\n'
    lines += f'option "insert_pythonpath" "TRUE"\noption "documents" "{tmp_path}"\n'
    verdict = check(START + lines)
    assert verdict.score == 0
    assert verdict.found[0].startswith("Missing")
    assert "Not asked for: plugin marker" in verdict.found
    assert sorted(it.name for it in tmp_path.iterdir()) == ["marker.py", "more.beancount"]


HOSTILE = {
    "division by zero": paid(1, "a", "1/0"),
    "deep parentheses": paid(1, "a", "(" * 50_000 + "1" + ")" * 50_000),
    "huge product": paid(1, "a", "*".join(["9" * 200] * 600)),
    "huge number, NULs, long line": paid(1, "a", "9" * 50_000) + "\0" * 9 + "x" * 50_000,
    "too long": ";" * (ledgers.MAX_LENGTH + 1),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_text_scores_nothing(name):
    try:
        verdict = check(START + NEW + HOSTILE[name])
    except Unreadable:
        return
    assert verdict.score == 0
    assert len(str(verdict)) < 2_000


def test_a_broken_task_is_not_the_actors_fault():
    with pytest.raises(ValueError, match="task's ledger"):
        check(START, wanted=HOSTILE["division by zero"])


def test_nor_is_a_parser_that_cannot_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(ValueError, match="stopped the parser"):
        check(START)
