from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from turns import jobs
from turns.models import Job


@admin.register(Job)
class JobAdmin(ModelAdmin):
    list_display = ("kind", "adventure", "due_at", "failures", "failed", "error")
    list_filter = ("failed", "kind")
    list_select_related = ("adventure",)
    actions = ("retry",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    @admin.action(description="Try the selected jobs again", permissions=["delete"])
    def retry(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        self.message_user(request, f"Jobs queued again: {jobs.retry_failed(queryset)}.")
