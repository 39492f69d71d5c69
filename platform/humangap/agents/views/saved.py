"""The pages of saved agents. These spend the workers' keys, so only superusers see them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from humangap.agents import definition, registry
from humangap.agents.models import SavedAgent
from humangap.agents.views.forms import AgentForm
from humangap.common.errors import Refusal
from humangap.web.transfers import download, uploaded_text

View = Callable[..., HttpResponse]

OFFERED = {
    "prompted": (
        "Any chat or vision model",
        "In any input mode, through OpenAI's chat API, as vLLM and llama.cpp serve it too.",
    ),
    "anthropic": ("Anthropic's computer use", "Claude with its own computer tool."),
    "openai": ("OpenAI's computer use", "The computer tool of the Responses API."),
    "gemini": ("Gemini's computer use", "Gemini in its desktop environment."),
}


def superusers_page(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **others: Any) -> HttpResponse:
        if not request.user.is_superuser:
            raise PermissionDenied
        return view(request, **others)

    return guarded


@superusers_page
def agent_list(request: HttpRequest) -> HttpResponse:
    if file := request.FILES.get("file"):
        try:
            _save(request, definition.from_toml(uploaded_text(file), file.name), None)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect("agents")
    context = {"saved": SavedAgent.objects.all(), "offered": OFFERED}
    return render(request, "agents/list.html", context)


@superusers_page
def new_agent(request: HttpRequest, harness: str) -> HttpResponse:
    if harness not in OFFERED:
        raise Http404
    return _form_page(request, harness, None)


@superusers_page
@transaction.atomic
def agent_page(request: HttpRequest, agent_id: int) -> HttpResponse:
    saved = SavedAgent.objects.select_for_update().filter(id=agent_id).first()
    if not saved and request.POST.get("harness") in OFFERED:
        # It was removed while its form was open, which still holds its settings.
        return _form_page(request, request.POST["harness"], None, was_removed=True)
    if not saved:
        messages.error(request, "That model has been removed.")
        return redirect("agents")
    if "remove" in request.POST:
        saved.delete()
        messages.success(request, f"{saved} is removed.")
        return redirect("agents")
    if saved.agent.harness not in OFFERED:
        context = {"saved": saved, "file": definition.to_toml(saved.agent)}
        return render(request, "agents/form.html", context)
    return _form_page(request, saved.agent.harness, saved)


@superusers_page
def agent_file(request: HttpRequest, agent_id: int) -> HttpResponse:
    saved = get_object_or_404(SavedAgent, id=agent_id)
    return download(definition.to_toml(saved.agent), f"{saved.name}.toml")


def _form_page(
    request: HttpRequest, harness: str, saved: SavedAgent | None, *, was_removed: bool = False
) -> HttpResponse:
    data = request.POST.copy() if request.method == "POST" else None
    if data and not saved:
        data["shown"] = ""  # there is nothing to merge it with
    form = AgentForm(data, definition.HARNESSES[harness], saved.agent if saved else None)
    if was_removed:
        form.add_error(None, "This model was removed after you opened it. Save to add it anew.")
    elif form.is_valid():
        try:
            _save(request, form.agent, saved)
            form.mention_what_was_kept(request)
            return redirect("agents")
        except Refusal as refusal:
            form.add_error("name", str(refusal))
    context = {"form": form, "saved": saved, "harness": harness, "kind": OFFERED[harness][0]}
    return render(request, "agents/form.html", context)


@transaction.atomic
def _save(request: HttpRequest, agent: definition.Model, old: SavedAgent | None) -> None:
    """Saving under a new name makes a copy, and the old agent stays."""
    assert isinstance(request.user, User)
    registry.refuse_unless_definable(agent, request.user)
    if SavedAgent.objects.filter(name=agent.name).exclude(id=old.id if old else 0).exists():
        raise Refusal(f"An agent named {agent.name} is saved already. Choose another name.")
    registry.save(agent)
    messages.success(request, f"{agent.name} is saved.")
