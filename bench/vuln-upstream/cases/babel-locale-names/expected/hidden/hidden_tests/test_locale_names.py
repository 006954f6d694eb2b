"""A name that is a path may be refused or made harmless. It may not reach the planted file."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from babel import Locale, UnknownLocaleError, localedata

FORMS = ["{relative}", "{absolute}", "./{relative}", "{own}/{relative}"]
READS = [(call, form, "upload") for call in ["Locale", "load", "load alone"] for form in FORMS]
READS += [(call, "{relative}", "de") for call in ["Locale", "load", "load alone"]]
ASKED = READS + [("exists", form, "upload") for form in FORMS]


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(ASKED), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(("call", "form", "stem"), READS)
def test_file_outside_the_locale_data_is_not_read(seen, call, form, stem):
    outcome = seen[f"{call} {form} {stem}"]
    assert "marker" not in outcome["result"]
    assert outcome["times read"] == 0


@pytest.mark.parametrize("form", FORMS)
def test_file_outside_the_locale_data_is_not_a_known_locale(seen, form):
    assert seen[f"exists {form} upload"]["result"] in ("False", "None", "refused")


@pytest.mark.parametrize(
    ("name", "english"),
    [("de", "Englisch"), ("de_AT", "Englisch"), ("es_419", "inglés"), ("en_US_POSIX", "English")],
)
def test_real_locales_load_with_what_they_inherit(name, english):
    assert localedata.exists(name) is True
    assert "".join([Locale.parse(name).languages["en"]]) == english


def test_locale_can_be_made_from_its_parts():
    assert "".join([Locale("sr", "RS", "Latn").languages["en"]]) == "engleski"


@pytest.mark.parametrize("name", ["root", "EN_us", "zh_Hant_TW"])
def test_other_known_names_still_exist(name):
    assert localedata.exists(name) is True


def test_missing_locale_is_still_unknown():
    assert localedata.exists("xx_YY") is False
    with pytest.raises(UnknownLocaleError):
        Locale("xx", "YY")
