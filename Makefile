PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-system test-services fuzz dump lint messages

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	$(BIN)/pip install --no-deps --no-build-isolation -e .
	touch $@

demo: install
	$(BIN)/secondread demo

# The accessibility test skips without axe-core, so a machine with no npm can still run the rest.
.venv/node_modules/axe-core: | .venv/installed
	-npm install --prefix .venv --no-save --no-audit --no-fund axe-core@4.14.1

# Each of the two test processes gets one core.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
WHOLE_SYSTEM := tests/apps/test_accessibility.py tests/browser tests/system

test: install
	$(PYTEST) $(addprefix --ignore ,$(WHOLE_SYSTEM))

# Those that start real servers and workers, or Chromium.
test-system: install .venv/node_modules/axe-core
	$(PYTEST) $(WHOLE_SYSTEM)

# The app's tests on real PostgreSQL and Redis servers, which they start. These would learn nothing there, or are SQLite's.
NOT_ON_SERVICES := apps/test_accessibility.py apps/test_languages.py system/test_upgrade.py \
	system/test_full_disk.py
test-services: install
	TEST_SERVICES=1 $(PYTEST) --no-loadscope-reorder --reuse-db \
		tests/system tests/apps $(addprefix --ignore tests/,$(NOT_ON_SERVICES)) -k "not (browser or wheel)"

# schemathesis against every API route, in process.
fuzz: install
	HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 $(BIN)/pytest tests/apps/fuzz_api.py

# Adds a dump of today's schema to tests/data/dumps. Every later migration is then tested on it.
dump: install
	$(BIN)/pytest tests/apps/make_dump.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Gathers new strings into the French catalogue, and compiles it. Needs GNU gettext.
messages: install
	$(BIN)/django-admin makemessages --settings apps.core.settings --locale fr --add-location file --no-obsolete --no-wrap \
		--ignore tests --ignore benchmarks --ignore docs
	msgfmt --check-format -o secondread/locale/fr/LC_MESSAGES/django.mo secondread/locale/fr/LC_MESSAGES/django.po
