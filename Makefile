PYTHON ?= python3
CONSTRAINTS ?= -c constraints.txt
NB ?= $(wildcard notebooks/[0-9]*.ipynb notebooks/solutions/[0-9]*.ipynb)

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install $(CONSTRAINTS)
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book preview lab install clean

book: $(READY) ## Execute every notebook and build the site; REPOSITORY=address adds its buttons
	@$(BIN)/python -m tools.book $(if $(REPOSITORY),--repository $(REPOSITORY))

preview: $(READY) ## Build the site from the notebooks' saved outputs
	@$(BIN)/python -m tools.book --saved-outputs

lab: $(READY) ## Open the first chapter in JupyterLab
	$(BIN)/jupyter lab --ServerApp.root_dir=. notebooks/01_hidden_state.ipynb

install: $(READY) ## Create .venv

clean: ## Remove the built site and the bundle
	rm -rf _build dist

$(READY): constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) -e ".[test]"
	$(BIN)/python -m mrl.install_box2d
	touch $@

# The students' Makefile ends here.

.PHONY: student-book bundle mark check-site test test-edits notebooks results findings bench

student-book: $(READY) ## Execute the clean chapters and build the site without the solutions
	@$(BIN)/python -m tools.book --no-solutions

bundle: $(READY) ## Zip the clean chapters and the library, without solutions or tests
	@$(BIN)/python -m tools.bundle

mark: $(READY) ## Mark the notebooks in FOLDER, and write marks.csv
	@$(BIN)/python -m tools.mark "$(or $(FOLDER),$(error Say which: make mark FOLDER=handed-in))"

check-site: $(READY) ## Try the built site in Chromium; SHOTS=path keeps screenshots
	$(INSTALL) -q playwright
	$(BIN)/python -m tools.check_site $(if $(SHOTS),--shots $(SHOTS))

# One thread for each worker: BLAS threads that compete for the cores slow some tests tenfold.
test: $(READY) ## Lint, check types, run the tests and every notebook
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy mrl tools
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadscope --nbval-lax --nbval-current-env \
		--nbval-sanitize-with tests/exercises/verdicts.cfg

test-edits: $(READY) ## Run the chapters with the edits that their exercises invite
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 tests/exercises/run_edits.py

notebooks: $(READY) ## Refresh the saved outputs; NB=path for one notebook
	$(BIN)/python -m tools.notebooks $(NB)

results: $(READY) ## Remake the stored studies, or only STUDIES; RECURRENT=1 adds the network's
	$(BIN)/python -m tools.results $(STUDIES) $(if $(RECURRENT),--recurrent)
	$(BIN)/python -m tools.findings

findings: $(READY) ## Rewrite the findings page and the headlines from the stored results
	$(BIN)/python -m tools.findings

bench: $(READY) ## Time mrl beside its peers
	$(INSTALL) -q -e ".[bench]"
	$(BIN)/python -m tests.benchmarks
