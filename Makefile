# Every target makes the virtual environment if it is missing.

PYTHON  ?= python$(shell cat .python-version)
VENV    ?= .venv
RECIPE  ?= default
DEVICES ?= 1
# DATA is a folder of class folders, OUT is where the result goes, and ARGS is passed on to skyprint.

BIN       := $(VENV)/bin
INSTALLED := $(VENV)/.installed
SKYPRINT  := $(BIN)/skyprint
GENERATED := out/generated
OPTIONS    = --recipe "$(RECIPE)" --devices $(DEVICES) $(ARGS)

# The quoted data folder for a kind of imagery, and what must be made first.
data      = "$(or $(DATA),$(GENERATED)/$(1))"
needs     = $(INSTALLED) $(if $(DATA),,$(GENERATED)/$(1))
say_which = $(if $(DATA),,@echo "No DATA given: training on generated $(1) in $(GENERATED)/$(1).")

.PHONY: help install demo test train-aircraft train-retrieval sweep benchmark

help:
	@echo "make demo             train and use both models on generated data, in a few minutes"
	@echo "make test             ruff, mypy and the tests"
	@echo "make train-aircraft   [DATA=] [OUT=] [RECIPE=] [DEVICES=] [ARGS=]"
	@echo "make train-retrieval  the same options"
	@echo "make sweep            the same options; ranks the positions of the non-local block"
	@echo "make benchmark        [ARGS=]  time each feature beside its peer"
	@echo "make install          only the virtual environment"

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable ".[dev,web]"
	touch $@

$(GENERATED)/%: | $(INSTALLED)
	$(SKYPRINT) generate $* --out $@

train-aircraft: $(call needs,aircraft)
	$(call say_which,aircraft)
	$(SKYPRINT) train-aircraft $(call data,aircraft) --out "$(or $(OUT),out/aircraft)" $(OPTIONS)

train-retrieval: $(call needs,scenes)
	$(call say_which,scenes)
	$(SKYPRINT) train-retrieval $(call data,scenes) --out "$(or $(OUT),out/retrieval)" $(OPTIONS)

sweep: $(call needs,aircraft)
	$(call say_which,aircraft)
	$(SKYPRINT) sweep $(call data,aircraft) --online --out "$(or $(OUT),out/sweep)" $(OPTIONS)

benchmark: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[benchmark,web]"
	$(BIN)/python -m benchmarks $(ARGS)

# The default recipes, with smaller images and fewer steps.
DEMO := out/demo
demo: $(INSTALLED) $(GENERATED)/aircraft $(GENERATED)/scenes
	$(SKYPRINT) train-aircraft $(GENERATED)/aircraft --out $(DEMO)/aircraft --overwrite \
		--trainer.max_epochs=3 --classifier.data.steps_per_epoch=60 --model.network.size=96
	$(SKYPRINT) recognize $(DEMO)/aircraft $(GENERATED)/aircraft/test --out $(DEMO)/recognized.csv
	$(SKYPRINT) evaluate $(DEMO)/aircraft $(GENERATED)/aircraft --out $(DEMO)/pictures/aircraft
	$(SKYPRINT) explain $(DEMO)/aircraft $(GENERATED)/aircraft/test/quad_airliner/*_0000.jpg \
		--out $(DEMO)/pictures/aircraft/explained.png
	$(SKYPRINT) train-retrieval $(GENERATED)/scenes --out $(DEMO)/retrieval --overwrite \
		--trainer.max_epochs=1 --data.steps_per_epoch=30 --model.network.size=128
	rm -rf $(DEMO)/index
	$(SKYPRINT) index $(DEMO)/retrieval $(GENERATED)/scenes/train --out $(DEMO)/index
	$(SKYPRINT) search $(DEMO)/index $(GENERATED)/scenes/test/suburb/*_0000.jpg -k 5
	$(SKYPRINT) evaluate $(DEMO)/retrieval $(GENERATED)/scenes --out $(DEMO)/pictures/scenes
	@echo "Done. Reports and pictures to look at:"; ls $(DEMO)/pictures/*/*.html $(DEMO)/pictures/*/*.png

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest $(ARGS)
