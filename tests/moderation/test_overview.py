from adventures import audit
from adventures.models import Adventure, World
from tests.moderation.conftest import Desk
from turns.models import Job, ModelCall


def test_the_dashboard_counts_only_what_the_viewer_moderates(game, start_game):
    game.add_npc("marta")
    game.chat("marta", "Good day.")
    tokens = sum(call.input_tokens + call.output_tokens for call in ModelCall.objects.all())
    start_game(name="Elsewhere").do("look")

    summed = game.caller.ask("GET", "/api/v1/dashboard/overview/")

    assert (summed["turns"], summed["active_adventures"], summed["tokens"]) == (3, 1, tokens)
    assert [each["name"] for each in summed["by_world"] + summed["by_player"]] == ["Test", "ana"]
    assert [each["id"] for each in game.caller.list("/api/v1/dashboard/adventures/")] == [game.id]
    assert "Elsewhere" not in Desk(game).client.get("/admin/?days=nine").text


def test_a_failed_job_shows_its_error_and_is_retried_by_its_own_moderator_only(game, start_game):
    failure = {"failed": True, "failures": 8, "error": "OSError: <full>"}
    job = Job.objects.create(adventure_id=game.id, kind="sort", subject="1", **failure)
    desk, other = Desk(game), Desk(start_game())

    other.client.post("/admin/desk/jobs/retry/")
    assert other.caller.send("POST", f"/api/v1/jobs/{job.pk}/retry/").status_code == 404
    assert "OSError" not in other.client.get("/admin/desk/jobs/").text
    assert "OSError: &lt;full&gt;" in desk.client.get("/admin/").text

    desk.client.post("/admin/desk/jobs/retry/", {"job": job.pk})

    assert game.caller.list("/api/v1/jobs/?state=failed") == []
    assert desk.log == [("retry job", "")]


def test_a_creator_reads_no_entry_of_an_adventure_that_was_never_shared(game, stranger):
    world = World.objects.get(slug=game.world)
    private = Adventure.objects.create(name="Mine", world=world, owner=stranger.user)
    audit.record(stranger.user, "forget memory", adventure=private, reason="Personal")
    audit.record(stranger.user, "change watch list", world=world)
    private.delete()

    assert [each["action"] for each in game.caller.list("/api/v1/audit/")] == ["change watch list"]
    assert len(stranger.list("/api/v1/audit/")) == 2


def test_the_sidebar_offers_under_write_only_what_can_be_written(game):
    sections = Desk(game).client.get("/admin/").context["sidebar_navigation"]

    [items] = [each["items"] for each in sections if each.get("title") == "Write"]
    assert [item["title"] for item in items] == [
        "Worlds",
        "Story cards",
        "Personas",
        "Triggers",
        "Import",
    ]


def test_the_sidebar_lights_only_the_page_that_is_open(game):
    client = Desk(game).client

    def list_lit(path):
        sections = client.get(path).context["sidebar_navigation"]
        return [item["title"] for each in sections for item in each["items"] if item["active"]]

    assert list_lit("/admin/") == ["Overview"]
    assert list_lit("/admin/desk/jobs/") == ["Jobs"]
    assert list_lit(f"/admin/desk/{game.id}/") == ["Adventures"]
