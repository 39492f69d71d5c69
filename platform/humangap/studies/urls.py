from channels.sessions import SessionMiddlewareStack
from django.urls import URLPattern, URLResolver, include, path

from humangap.studies.prolific import hook
from humangap.studies.views import (
    echo,
    editing,
    entering,
    frozen,
    paying,
    running,
    setup,
    team,
    visit,
)

of_a_round = [
    path("", running.round_page, name="study-round"),
    path("invitations.csv", running.invitations, name="study-invitations"),
    path("plan-<int:number>.json", frozen.plan_file, name="study-plan"),
    path("plan-<int:number>/", frozen.plan_page, name="study-plan-page"),
    path("payments/", paying.payments_page, name="study-payments"),
    path("payments/<int:batch_id>/", paying.batch_page, name="study-batch"),
    path("payments/<int:batch_id>/<way>", paying.payment_list, name="study-payment-list"),
]
of_a_study: list[URLPattern | URLResolver] = [
    path("", setup.overview, name="study"),
    path("edit/", editing.edit_page, name="study-edit"),
    path("edit/estimate", editing.estimate_of_edit, name="study-estimate"),
    path("study.toml", setup.study_file, name="study-file"),
    path("team/", team.team, name="study-team"),
    path("rounds/<int:round_id>/", include(of_a_round)),
]
urlpatterns = [
    path("studies/", setup.study_list, name="studies"),
    path("studies/new/", editing.form_page, name="study-new"),
    path("studies/new/estimate", editing.estimate_of_form, name="study-new-estimate"),
    path("studies/<uuid:study_id>/", include(of_a_study)),
    path("join/<key>", team.join, name="join-team"),
    path("enter/<key>", entering.enter, name="enter"),
    path("visit/<uuid:entry_id>/", visit.visit, name="visit"),
    path("visit/<uuid:entry_id>/state", visit.state, name="visit-state"),
    path("prolific/hook", hook.receive, name="prolific-hook"),
]

websocket_urlpatterns = [path("echo", SessionMiddlewareStack(echo.EchoConsumer.as_asgi()))]
