"""Base admins for worlds, cards and personas: safe editing, history, revert and delete."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import models, transaction
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.widgets import UnfoldAdminTextareaWidget

from accounts.submissions import submit_once
from adventures.authoring import version_history
from adventures.authoring.deletion import find_affected_adventures
from studio.admin.base import CreatorAdmin, get_user, get_worlds
from studio.admin.edit_conflicts import read_seen_digests
from turns.errors import Refused

VERSIONS_PER_PAGE = 20


class AuthoringAdmin(CreatorAdmin):
    change_form_template = "admin/studio/form.html"
    formfield_overrides = {models.TextField: {"widget": UnfoldAdminTextareaWidget({"rows": 3})}}
    compressed_fields = False
    warn_unsaved_form = True
    # The fields that go into a prompt, whose tokens are counted as they are typed.
    counted_fields: tuple[str, ...] = ()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "world":
            kwargs |= {"queryset": get_worlds(request), "required": True}
            return self.formfield_for_foreignkey(db_field, request, **kwargs)
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name in self.counted_fields:
            field.widget.attrs["data-counted"] = True
        return field

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        subject = super().get_object(request, object_id, from_field)
        if subject and request.method == "POST" and transaction.get_connection().in_atomic_block:
            # Two saves take turns, so that the second sees what the first wrote.
            subject.refresh_from_db(from_queryset=self.model.objects.select_for_update(no_key=True))
        return subject

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        view = super().changeform_view
        if object_id and request.method == "POST" and not self.get_object(request, object_id):
            if not read_seen_digests(request.POST):
                return view(request, object_id, *args, **kwargs)
            # It was deleted meanwhile. What was typed comes back in the form for a new one.
            object_id = None
        return submit_once(view)(request, object_id, *args, **kwargs)

    def require_creator(self, request: HttpRequest) -> None:
        if not self.has_change_permission(request):
            raise PermissionDenied

    def get_subject(self, request: HttpRequest, object_id: str) -> Any:
        """Return the row that one of this admin's own pages is about, or refuse."""
        self.require_creator(request)
        if subject := self.get_object(request, object_id):
            return subject
        raise Http404

    def render_page(self, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
        context = self.admin_site.each_context(request) | {"opts": self.opts} | context
        return TemplateResponse(request, f"admin/studio/{name}.html", context)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        """Start a new row in the world whose list it was added from."""
        filters = QueryDict(request.GET.get("_changelist_filters", ""))
        return {"world": request.GET.get("world") or filters.get("world")}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        # After an error `original` holds what was typed, which the rest of the page can't go by.
        if original := context["original"]:
            context["stored"] = self.get_queryset(request).get(pk=original.pk)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if merged := ", ".join(getattr(form, "merged", ())):
            note = f"Someone else changed this while you were writing ({merged}). Both were kept."
            messages.warning(request, note)

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        subject = self.get_subject(request, object_id)
        if request.method == "POST":
            self._revert(request, subject)
            return redirect(request.path)
        pages = Paginator(version_history.get_records(subject), VERSIONS_PER_PAGE)
        page = pages.get_page(request.GET.get("page"))
        versions = version_history.describe_versions(subject, list(page))
        return self.render_page(
            request, "history", title="History", original=subject, page=page, versions=versions
        )

    def _revert(self, request: HttpRequest, subject: version_history.Authored) -> None:
        version = request.POST.get("version", "")
        if not version.isdecimal():
            raise Http404
        try:
            version_history.revert(subject, int(version))
        except Refused as refusal:
            messages.error(request, str(refusal))
        else:
            messages.success(request, "That version is back. The one it replaced is kept below.")


class SafeDeleteAdmin(AuthoringAdmin):
    """For worlds and personas. Deleting one lists the adventures that use it, and keeps them."""

    actions: tuple[str, ...] = ("delete_selected",)

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        subjects = self.model.objects.filter(pk=self.get_subject(request, object_id).pk)
        return self.delete_selected(request, subjects)

    @admin.action(description="Delete…", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        subjects = self.model.objects.filter(pk__in=queryset.values("pk"))
        if not request.POST.get("post"):
            reach = find_affected_adventures(subjects, asker=get_user(request))
            return self.render_page(
                request, "delete", title="Delete", subjects=subjects, reach=reach
            )
        for subject in subjects:
            self.delete_model(request, subject)
            messages.success(request, f"Deleted “{subject}”.")
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
