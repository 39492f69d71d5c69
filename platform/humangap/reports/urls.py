"""The URLs of the report's pages and downloads."""

from django.urls import path

from humangap.reports import planner, views

urlpatterns = [
    path("", views.section_page, name="gap"),
    path("report.html", views.offline_file, name="report-file"),
    path("bundle.zip", views.bundle_file, name="report-bundle"),
    path("references/change", views.change_references, name="change-references"),
    path("planner/", planner.page, name="planner"),
    path("<slug:section>/", views.section_page, name="gap"),
]
