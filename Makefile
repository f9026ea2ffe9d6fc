PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint messages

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
test: install .venv/node_modules/axe-core
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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
