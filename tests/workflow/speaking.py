"""Urgent findings, questions and the manager's choice of material, as a `Programme`'s actions."""

ACTIONS = ["speak_up", "answer_thread", "open_own_thread", "change_material"]


class Speaking:
    def speak_up(self, rng):
        self.next_read(person := rng.choice(self.labellers))
        _, page = self.some_page(rng, [person], rng.choice(["read", "read", "mask"]))
        if page:
            topic = rng.choice(["urgent", "question", "question"])
            comment = f"About {page['assignment']}, {next(self.numbers)}"
            thread = person.on(page, "POST", "threads", {"topic": topic, "comment": comment})
            is_lost = page["case"]["id"] in self.erased
            assert bool(thread) != is_lost, "A report was refused."
            if thread:
                person.pages["thread"].append(thread | {"page": page})

    def _threads(self, person):
        return person.call("GET", f"{self.world.api}/threads")["threads"]

    def answer_thread(self, rng):
        person = rng.choice([self.manager, *self.adjudicators, *self.adjudicators])
        own = {each["id"] for each in person.pages["thread"]}
        if not (others := [each for each in self._threads(person) if each["id"] not in own]):
            return
        assert "labeller" not in person.roles, "A reader was shown another's thread."
        url = f"{self.world.api}/threads/{rng.choice(others)['id']}"
        thread = person.call("GET", url)
        if person is not self.manager:
            assert thread["topic"] == "question"
            self.show_votes(person, thread["case"]["id"])
            person.met["adjudicator"].add(thread["case"]["id"])
        assert not person.call("POST", f"{url}/messages", {"comment": "Seen."})["waiting"]
        urgent = [
            e["url"] for e in self._threads(self.manager) if e["waiting"] and e["topic"] == "urgent"
        ]
        assert set(urgent) == set(self.manager.call("GET", "/api/v1/my/bell")["urgent"])

    def open_own_thread(self, rng):
        person, mine = self.some_page(rng, self.labellers, "thread")
        if mine is None:
            return
        page, thread = mine["page"], person.call("GET", f"{self.world.api}/threads/{mine['id']}")
        assert (thread is None) == (page["case"]["id"] in self.erased), "A thread was lost."
        if thread and any(each["is_reply"] for each in thread["messages"]):
            assert thread["topic"] == "question", "What was done was shown to the reader."
            state = person.on(page, "GET", "lease")["state"]
            assert state in ("submitted", "skipped"), "A reply came before the reader's answer."
            person.saw_votes.add(page["case"]["id"])

    def change_material(self, rng):
        choice = {name: rng.random() < 0.5 for name in ("reports", "priors")}
        self.manage("PATCH", "settings/material", choice)
        if (page := self.next_read(rng.choice(self.labellers))) and not choice["reports"]:
            assert page["case"]["report"] is None
