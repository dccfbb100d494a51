from memory.models import Memory, Note, Summary
from tests.moderation.conftest import by_rule_only
from turns.models import Provenance


def test_the_preview_names_exactly_what_forgetting_takes(desk):
    game = desk.game
    game.chat("marta", "Remember that.")
    weather = [{"speaker": "ana", "text": f"Day {number} is fine."} for number in range(12)]
    game.call("npcs/marta/observe", player_id="ana", events=weather)
    game.chat("ode", "Any news of the ledger?", reply="I hear you stole it from the mill.")
    game.run_upkeep()
    source = desk.find("marta", "stole")
    withdrawn = Provenance.objects.filter(withdrawn=True)
    assert not withdrawn.exists()

    foreseen = desk.post("fallout", memories=[source])
    assert "What goes with it" in desk.read("change/", do="forget", memory=source)
    assert not withdrawn.exists()
    desk.post("mark", memories=[source], mark="forget")

    def read_ids(*kinds):
        assert all(foreseen[kind] for kind in kinds), kinds
        return {loss["id"] for kind in kinds for loss in foreseen[kind]}

    for model, kinds in {
        Memory: ["rumors", "echoes"],
        Note: ["notes"],
        Summary: ["summaries"],
    }.items():
        gone = model.objects.filter(provenance__in=withdrawn).values_list("pk", flat=True)
        assert read_ids(*kinds) == set(gone)


def test_forgetting_needs_a_reason_and_holds_from_the_next_prompt(desk):
    chosen = {"do": "forget", "memory": [desk.find("marta", "stole")]}

    assert "This field is required" in desk.submit("change/", chosen, reason="").text
    assert desk.game.knows("ode", "stole")
    assert "Forgot 1 memory" in desk.submit("change/", chosen, reason="Asked for").text

    desk.game.chat("ode", "What of the ledger?")
    assert "stole" not in desk.game.prompt
    desk.submit("change/", chosen | {"do": "restore"}, reason="A slip")
    assert desk.game.knows("ode", "stole")
    assert desk.log == [("forget memory", "Asked for"), ("restore memory", "A slip")]


def test_several_are_corrected_at_once_and_a_fault_keeps_what_was_typed(desk):
    first, second = desk.find("marta", "stole"), desk.find("marta", "heavens")
    chosen = {"do": "correct", "memory": [first, second]}
    texts = {f"text_{first}": "I borrowed a spade.", f"text_{second}": "\u200b"}

    refused = desk.submit("change/", chosen, reason="Wrong", **texts).text
    assert "be empty" in refused
    assert "I borrowed a spade." in refused
    assert desk.game.knows("marta", "stole")

    desk.submit("change/", chosen, reason="Wrong", **texts | {f"text_{second}": "Keep it."})
    assert desk.game.knows("marta", "spade")
    assert not desk.game.knows("ode", "stole")
    assert desk.log == [("correct memory", "Wrong")] * 2


def test_a_planted_memory_reaches_the_prompts_of_its_player_only(desk):
    minds = [desk.mind(npc).split("/")[1] for npc in ("wren", "ode")]
    planting = {"text": "The well is haunted.", "player": "ana", "pinned": "on", "reason": "Plot"}

    assert "Planted 2 memories" in desk.submit("plant/", minds=minds, **planting).text

    desk.game.chat("wren", "Good day.")
    assert "haunted" in desk.game.prompt
    desk.game.chat("wren", "Is the well haunted, then?", player_id="ben")
    assert "The well is haunted." not in desk.game.prompt
    [told] = desk.post("plant", npcs=[None], text="It is winter.")
    assert (told["npc"], told["origin"], told["audience"]) == (None, "authored", "everyone")


@by_rule_only
def test_a_bad_selection_changes_nothing_and_leads_nowhere_else(desk):
    source = desk.find("marta", "stole")

    for ids in ([], ["x"], [source, 10**30], [source, 10**9], [source] * 201):
        query = {"do": "forget", "memory": ids, "back": "//elsewhere.example/"}
        assert desk.submit("change/", query, reason="Why").redirect_chain == [(desk.url, 302)]
        answer = desk.caller.send("POST", desk.api + "mark/", {"memories": ids, "mark": "forget"})
        assert answer.status_code in (400, 404)
    assert "errorlist" in desk.submit("plant/", minds=[10**30], text="A", reason="B").text
    assert desk.game.knows("marta", "stole")
    assert desk.log == []


def test_lines_and_summaries_are_tended_and_every_door_is_logged(desk):
    game = desk.game
    events = [{"speaker": "ana", "text": f"Remember that my goose is {n}."} for n in range(14)]
    game.call("npcs/marta/observe", player_id="ana", events=events)
    game.run_upkeep()
    line = desk.get("notebooks", npc="marta", player="ana")[0]["id"]
    [summary] = desk.get("summaries", npc="marta")
    source = desk.find("marta", "stole")

    desk.submit(f"notes/{line}/forget/", reason="1")
    assert line in [n["id"] for n in desk.get("notebooks", npc="marta", player="ana", forgotten=1)]
    game.caller.ask("POST", f"/api/v1/notebooks/{line}/restore/", {"reason": "2"})
    desk.submit(f"summaries/{summary['id']}/", text="Geese.", reason="3")
    assert "Geese." in desk.read(desk.mind("marta") + "summaries/")
    assert "Scene 1 only" in desk.read(desk.mind("marta"), summary=summary["id"])
    game.caller.ask("DELETE", f"/api/v1/summaries/{summary['id']}/")
    game.caller.ask("PATCH", f"/api/v1/memories/{source}/", {"pinned": True, "reason": "5"})
    game.forget({"id": source})

    assert desk.log == [
        *(("forget notebook line", "1"), ("restore notebook line", "2")),
        *(("correct summary", "3"), ("discard summary", "")),
        *(("pin memory", "5"), ("forget memory", "")),
    ]
    assert "ledger" not in desk.read("audit/")


def test_restoring_says_what_must_come_back_first_and_logs_only_changes(desk):
    source, rumor = desk.find("marta", "stole"), desk.find("ode", "stole")
    desk.game.chat("marta", "Remember that.")
    line = Note.objects.get(asked=True)
    desk.post("mark", memories=[source, rumor], mark="forget")

    def restore(*memories):
        return desk.submit("change/", {"do": "restore", "memory": memories}, reason="Why").text

    advice = f"Restore its source first: memory {source} of Marta."
    assert advice in restore(rumor)
    assert advice in desk.submit(f"notes/{line.pk}/restore/", reason="Why").text
    assert Memory.objects.get(pk=rumor).provenance.forgotten
    assert "Restored 2 memories." in restore(rumor, source)
    assert "Restored 0 memories. 1 memory needed no change." in restore(rumor)
    assert desk.log == [("forget memory", "")] * 2 + [("restore memory", "Why")] * 2

    desk.post("correct", memories=[{"id": source, "text": "I stole nothing."}])
    assert "has been edited or erased since" in restore(rumor)


def test_rumors_and_notebook_lines_are_in_the_words_of_the_upkeep_in_use(desk, any_upkeep):
    rumor = Memory.objects.get(pk=desk.find("ode", "stole"))
    events = [{"speaker": "ana", "text": f"Day {number} is fine."} for number in range(14)]
    desk.game.call("npcs/marta/observe", player_id="ana", events=events)
    desk.game.run_upkeep()

    by_model = [rumor.text.startswith("Word is")]
    by_model += [rows.objects.filter(by_model=True).exists() for rows in (Note, Summary)]
    assert by_model == [any_upkeep == "paraphrased"] * 3
