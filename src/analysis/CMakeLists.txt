braid_library(braid_analysis SOURCES totals.cpp LINKS braid_common braid_usage_tables)
braid_program(braid-usage libexec/braid SOURCES usage_main.cpp LINKS braid_analysis)
