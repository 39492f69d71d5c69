"""Pushes an attempt's state and steps to its page."""

from typing import Any

from asgiref.sync import async_to_sync
from channels.generic.websocket import JsonWebsocketConsumer
from django.utils import timezone

from sessions import notify
from sessions.eventlog.replay_data import Reel
from sessions.models import Attempt, State


class StatusConsumer(JsonWebsocketConsumer):
    """Each message is read from the database, so a late or returning page misses nothing."""

    def connect(self) -> None:
        attempt_id, user = self.scope["url_route"]["kwargs"]["attempt_id"], self.scope["user"]
        self.attempts = Attempt.objects.filter(id=attempt_id).defer("driver", "evidence")
        self.reel, self.steps_sent = None, 0
        if not any(each.is_actor(user, self.scope["session"]) for each in self.attempts):
            self.attempts = self.attempts.visible_to(user)
            if not (attempt := self.attempts.first()):
                self.close()
                return
            self.reel = Reel(attempt) if attempt.may_watch else None
        self.groups = [notify.group(attempt_id)]
        async_to_sync(self.channel_layer.group_add)(self.groups[0], self.channel_name)
        self.accept()
        self.changed({})

    def receive(self, *_args: Any, **_kwargs: Any) -> None:
        self.close()  # pages only listen

    def changed(self, _message: dict[str, Any]) -> None:
        if not (attempt := self.attempts.first()):  # it was erased, or they left its team
            self.send_json({"state": State.FINISHED})
            return
        status: dict[str, Any] = {"state": attempt.state, "label": attempt.get_state_display()}
        if attempt.state == State.RUNNING and attempt.began:
            status["seconds"] = (timezone.now() - attempt.began).total_seconds()
            status["seconds_left"] = attempt.seconds_left
            status["is_clock_running"] = attempt.clock_running_since is not None
        if self.reel is not None:
            self.reel.catch_up()
            # The last step is sent again, since it may have gone on.
            first, self.steps_sent = max(0, self.steps_sent - 1), len(self.reel)
            status |= {"first_step": first, "steps": self.reel.steps(first)}
            status["delay"] = attempt.cause if attempt.state == State.RUNNING else ""
            status["usage"] = attempt.usage()
        self.send_json(status)
