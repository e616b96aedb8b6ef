import pytest

from langsyne import InvalidInput
from langsyne.extraction import mentions

pytestmark = [pytest.mark.served_too, pytest.mark.one_backend]


def names(memory):
    return sorted(entity.name for entity in memory.entities())


def test_a_name_a_relation_a_pronoun_and_an_email_are_one_entity(tell, memory, values):
    tell("2026-01-01 My sister Ines works at Alder. She lives in Faro.", "2026-02-01 Ines's email is ines@example.org.")
    memory.add({"name": "ines@example.org", "content": "I'm allergic to wasps."}, app="mail", at="2026-03-01")
    tell("2026-05-01 My sister just got a job at Birch.")
    assert names(memory) == ["Ines"]
    assert values(subject="Ines") == ["birch", "faro", "ines@example.org", "wasps"]
    assert values("superseded", "Ines") == ["alder"]


def test_a_name_learned_later_reaches_back(tell, values):
    tell("2026-01-01 My brother lives in Oslo.")
    assert values(subject="brother") == ["oslo"]
    tell("2026-02-01 My brother is called Leo.")
    assert (values(subject="Leo"), values()) == (["oslo"], ["leo"])


def test_things_with_like_names_stay_apart(tell, memory, values):
    tell("2026-05-03T10:00 Invoice 311 is paid", "2026-05-03T10:05 Invoice 312 is overdue")
    tell("2026-05-03T10:10 Roman is my dentist", "2026-05-03T10:15 I loved Oman")
    assert names(memory) == ["Invoice 311", "Invoice 312", "Roman"]
    assert (values(subject="Invoice 311"), values(subject="Invoice 312")) == (["paid"], ["overdue"])
    assert {"roman", "oman"} <= set(values())


def test_two_sams_stay_two(tell, memory, values):
    tell("2026-01-01 My brother Sam lives in Oslo.", "2026-03-01 My colleague Sam lives in Cork.")
    assert names(memory) == ["Sam (brother)", "Sam (colleague)"]
    assert (values(subject="Sam (brother)"), values(subject="Sam (colleague)")) == (["oslo"], ["cork"])


def test_each_speaker_has_their_own_relatives(tell, values):
    tell("2026-01-01 Noor:: My mum lives in Fez.", "2026-03-01 My mum lives in Hull.")
    assert (values(subject="Noor's mum"), values(subject="mum")) == (["fez"], ["hull"])


def test_an_alias_is_the_person(tell, memory, values):
    memory.configure(aliases=["Dana"])
    tell("2026-01-01 Dana:: I work at Alder.", "2026-03-01 note:: Dana joined Birch.")
    assert (values(), values("superseded"), names(memory)) == (["birch"], ["alder"], [])


def test_entities_can_be_merged(tell, memory, values):
    tell("2026-01-01 Robert lives in Oslo.", "2026-03-01 Bob moved to Cork.")
    memory.merge("Robert", "Bob")
    memory.rebuild()
    memory.settle()
    (entity,) = memory.entities()
    assert (entity.name, entity.aliases) == ("Robert", ["Robert", "Bob"])
    assert (values(subject="Robert"), values("superseded", "Robert")) == (["cork"], ["oslo"])


def test_an_alias_can_be_split_off(tell, memory, values):
    tell("2026-01-01 My sister Ines lives in Faro.", "2026-03-01 My sister lives in Hull.")
    memory.split(memory.entities()[0].id, "my sister")
    assert (values(subject="Ines"), values(subject="sister")) == (["faro"], ["hull"])


def test_unknown_entities_and_aliases_are_refused(tell, memory):
    tell("2026-01-01 Robert lives in Oslo.")
    with pytest.raises(InvalidInput, match="'Bob' names no entities"):
        memory.merge("Robert", "Bob")
    with pytest.raises(InvalidInput, match="whose aliases are 'Robert'"):
        memory.split("Robert", "Rob")


@pytest.mark.parametrize(("said", "name"), [("my sister in New York", ""), ("my friend from work Sam", "Sam")])
def test_where_someone_is_from_is_not_their_name(said, name):
    assert mentions.parse(said).name == name


def test_a_forgotten_entity_takes_its_facts_and_their_words(tell, memory):
    tell("2026-01-01 My sister Ines lives in Porto. She works at Alder.", "2026-01-02 My brother Rui lives in Faro.")
    ines = next(each for each in memory.entities() if each.name == "Ines")
    assert {"Porto", "Alder"} <= {fact.value for fact in memory.facts()}
    assert (memory.forget(ines.id), memory.forget(ines.id)) == (1, 0)
    memory.rebuild()
    memory.settle()
    assert [each.name for each in memory.entities()] == ["Rui"]
    assert {fact.value for fact in memory.facts(history=True)} == {"Rui", "Faro"}
    assert all("Porto" not in item.text for item in memory.brief().profile)
    assert [each.text for each in memory.messages()] == ["My brother Rui lives in Faro."]
