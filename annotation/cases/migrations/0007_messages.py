"""Existing locations and details have no codes, so each becomes a JSON string."""

from django.db import migrations

from annotation.translation import MessageField


def quote_texts(apps, editor):
    quoted = "json_quote({})" if editor.connection.vendor == "sqlite" else "to_json({})::text"
    for table, columns in {"cases_judgment": ['"where"'], "cases_note": ['"where"', "detail"]}.items():
        editor.execute(f"UPDATE {table} SET " + ", ".join(f"{column} = {quoted.format(column)}" for column in columns))


class Migration(migrations.Migration):
    dependencies = [("cases", "0006_delete_runs")]

    operations = [
        migrations.RunPython(quote_texts, migrations.RunPython.noop),
        migrations.AlterField("judgment", "where", MessageField(default=str)),
        migrations.AlterField("note", "where", MessageField(default=str)),
        migrations.AlterField("note", "detail", MessageField(blank=True, default=str)),
    ]
