from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.views.decorators.csrf import ensure_csrf_cookie

from adventures.models import Batch
from studio.admin.base import CreatorAdmin, get_worlds


@admin.register(Batch)
class ImportAdmin(CreatorAdmin):
    """Shows the import page in place of a list of import batches."""

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(ensure_csrf_cookie(self.show_importer))
        return [path("", view, name="adventures_batch_changelist")]

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        """Stay out of the lists of models. The sidebar leads here."""
        return {}

    def show_importer(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        context = {"title": "Import", "import_worlds": get_worlds(request).only("slug", "name")}
        return render(
            request, "admin/exchange/import.html", self.admin_site.each_context(request) | context
        )
