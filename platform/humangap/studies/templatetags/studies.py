"""Lets pages of the layers below name the studies."""

from django.contrib.auth.models import AnonymousUser, User
from django.template import Library

from humangap.studies import attention
from humangap.studies.models import Study

register = Library()


@register.simple_tag
def study_choices(user: User | AnonymousUser) -> list[tuple[str, str]]:
    return [(str(study.pk), str(study)) for study in Study.objects.visible_to(user)]


@register.inclusion_tag("studies/attention.html")
def needs_attention(study: Study, is_owner: bool) -> dict[str, object]:
    return {"study": study, "is_owner": is_owner, "found": attention.of(study)}
