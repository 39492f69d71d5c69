"""The routes of researchers' and participants' pages."""

from channels.sessions import SessionMiddlewareStack
from django.urls import URLPattern, URLResolver, include, path

from humangap.studies.prolific import webhook
from humangap.studies.views import (
    echo,
    edit_page,
    entry_page,
    payments_page,
    plan_page,
    round_page,
    study_page,
    team,
    visit,
)

of_a_round = [
    path("", round_page.round_page, name="study-round"),
    path("invitations.csv", round_page.invitations, name="study-invitations"),
    path("plan-<int:number>.json", plan_page.plan_file, name="study-plan"),
    path("plan-<int:number>/", plan_page.plan_page, name="study-plan-page"),
    path("payments/", payments_page.payments_page, name="study-payments"),
    path("payments/<int:batch_id>/", payments_page.batch_page, name="study-batch"),
    path("payments/<int:batch_id>/<way>", payments_page.payment_list, name="study-payment-list"),
]
of_a_study: list[URLPattern | URLResolver] = [
    path("", study_page.overview, name="study"),
    path("edit/", edit_page.edit_page, name="study-edit"),
    path("edit/estimate", edit_page.estimate_of_edit, name="study-estimate"),
    path("study.toml", study_page.study_file, name="study-file"),
    path("team/", team.team, name="study-team"),
    path("rounds/<int:round_id>/", include(of_a_round)),
]
urlpatterns = [
    path("studies/", study_page.study_list, name="studies"),
    path("studies/new/", edit_page.form_page, name="study-new"),
    path("studies/new/estimate", edit_page.estimate_of_form, name="study-new-estimate"),
    path("studies/<uuid:study_id>/", include(of_a_study)),
    path("join/<key>", team.join, name="join-team"),
    path("enter/<key>", entry_page.enter, name="enter"),
    path("visit/<uuid:entry_id>/", visit.visit, name="visit"),
    path("visit/<uuid:entry_id>/state", visit.state, name="visit-state"),
    path("prolific/hook", webhook.receive, name="prolific-hook"),
]

websocket_urlpatterns = [path("echo", SessionMiddlewareStack(echo.EchoConsumer.as_asgi()))]
