# `make test-fleet` runs spec/fleet.sql on Spark in local mode (docs/testing.md). It installs Spark
# and Java from conda-forge, unless SPARK_PYTHON names a Python that has pyspark.

OWN_SPARK := $(abspath $(BUILD))/spark
SPARK_PYTHON ?= $(OWN_SPARK)/bin/python
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
CONDA_CREATE = $(CONDA) create -y -q --override-channels -c conda-forge

$(OWN_SPARK)/bin/python:
	$(if $(CONDA),,$(error Spark needs micromamba, mamba or conda; or set SPARK_PYTHON))
	$(CONDA_CREATE) -p $(OWN_SPARK) pyspark openjdk=17

.PHONY: test-fleet
test-fleet: all examples $(BUILD)/tests/programs/span_script $(filter $(OWN_SPARK)/%,$(SPARK_PYTHON))
	$(TEST_ENVIRONMENT) SPARK_PYTHON='$(SPARK_PYTHON)' PYTHONPATH=tests/e2e/support \
		$(PYTHON) tests/fleet/test_spark.py
