"""Django runs its own migrations, creates a table, writes, and hears the trigger's notification."""

import sys

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, models, transaction

DATABASE = {"NAME": "master", "USER": "tester", "HOST": "127.0.0.1", "PORT": sys.argv[1]}
TRIGGER = """
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_notify('jobs', NEW.name); RETURN NULL; END $$;
CREATE TRIGGER tell AFTER INSERT ON shop_job FOR EACH ROW EXECUTE FUNCTION tell()
"""

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **DATABASE}},
    INSTALLED_APPS=[
        "django.contrib.contenttypes",
        "django.contrib.auth",
        "django.contrib.sessions",
    ],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
)
django.setup()
call_command("migrate", verbosity=0)


class Job(models.Model):
    name = models.CharField(max_length=20, unique=True)
    body = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)
    after = models.ForeignKey("self", null=True, on_delete=models.CASCADE)

    class Meta:
        app_label = "shop"


with connection.schema_editor() as editor:
    editor.create_model(Job)
listener = connection.copy()
with listener.cursor() as cursor:
    cursor.execute(TRIGGER)
    cursor.execute("LISTEN jobs")
with transaction.atomic():
    first = Job.objects.create(name="a", body={"n": 1})
    Job.objects.bulk_create([Job(name="b", after=first), Job(name="c")])
    claimed = Job.objects.select_for_update(skip_locked=True).filter(body__n=1, name__iexact="A")
    assert claimed.get() == first
heard = listener.connection.notifies(timeout=30, stop_after=3)
assert [each.payload for each in heard] == ["a", "b", "c"]
