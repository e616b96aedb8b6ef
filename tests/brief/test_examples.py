"""What a brief is for: a remembered detail changes the next conversation."""

import pytest

pytestmark = pytest.mark.parametrize("location", ["sqlcipher", "postgres"], indirect=True)


def test_a_tutor_knows_what_was_hard_and_which_explanation_worked(tell, brief):
    tell(
        "2026-03-02 I keep mixing up the denominators.",
        "2026-03-02 assistant:: Picture a pizza cut into four slices. The bottom number counts all of the slices.",
        "2026-03-02 Ohh, now I get it!",
    )
    sections = {item.section: item.text for item in brief("2026-03-09").profile}
    assert "denominators" in sections["difficulty"]
    assert "pizza" in sections["helped"]


def test_a_patient_is_asked_after_the_operation_about_the_help_at_home(tell, due):
    tell(
        "2026-04-06 My hip operation is on 14 April. I'm worried about coping at home afterwards.",
        "2026-04-07 I'll ask my sister to stay with me for a few days.",
    )
    assert all(words in due("2026-04-17") for words in ("hip operation", "ask how it went", "at home", "sister"))


def test_support_knows_which_tool_the_customer_lacks(tell, brief, holding):
    tell("2026-02-02 The router keeps dropping the connection. I don't have a screwdriver, so I can't open it.")
    assert holding(brief("2026-02-09").profile, "screwdriver").section == "constraint"
    assert holding(brief("2026-02-09").follow_ups, "router").kind == "blocker"


def test_a_coach_follows_up_on_what_was_agreed_and_knows_the_obstacle(tell, brief, holding):
    tell(
        "2026-03-05 I want to make more time for deep work. I keep losing my mornings to meetings.",
        "2026-03-05 assistant:: Could you block out one morning in your calendar?",
        "2026-03-05 Yes, I'll keep next Tuesday morning clear.",
    )
    found = brief("2026-03-11")
    assert "Yesterday, so ask whether it was done" in holding(found.follow_ups, "Tuesday 10 March").text
    assert [holding(found.profile, words).section for words in ("deep work", "mornings")] == ["goal", "difficulty"]


def test_a_sales_call_picks_up_at_what_blocks_the_pilot(tell, due):
    tell("2026-05-04 The pilot is blocked until security gets answers about data retention.")
    assert "data retention" in due("2026-05-20")
    tell("2026-05-21 Good news, security approved the pilot yesterday.")
    assert due("2026-05-22") == ""


def test_a_detail_that_the_brief_lets_go_is_still_in_the_history(memory, tell, brief):
    tell("2025-02-03 The garage says the clutch repair will come to 640 euros.")
    tell(
        *(f"2025-{month:02}-10 I decided to join the {club} club." for month, club in enumerate(("chess", "rowing"), 3))
    )
    assert "640" not in brief(budget=70).text
    assert "640 euros" in memory.ask("What did I say the repair was going to cost?").evidence[0].text


def test_a_rescheduled_interview_comes_up_on_its_new_day_only(memory, tell, due, brief):
    tell("2026-03-02 My interview at Alder is on 9 March.", "2026-03-05 They moved the interview to 19 March.")
    assert due("2026-03-08") == ""
    assert due("2026-03-18") == 'Tomorrow: "My interview at Alder is on [Thursday 19 March]." (rescheduled)'
    assert "Monday 9 March" not in brief("2026-03-06").text
    assert "19 March" in memory.ask("When is my interview?").evidence[0].text
