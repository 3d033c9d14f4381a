braid_library(braid_analysis
  SOURCES usage/calendar.cpp usage/sources.cpp usage/statement.cpp usage/swf_export.cpp usage/totals.cpp
  LINKS braid_common braid_usage_tables)
braid_program(braid-usage libexec/braid SOURCES usage/main.cpp LINKS braid_analysis)

braid_library(braid_report
  SOURCES report/groups.cpp report/occupancy.cpp report/series.cpp report/summary.cpp report/timeline.cpp
  LINKS braid_analysis)
braid_program(braid-report libexec/braid SOURCES report/main.cpp LINKS braid_report)
foreach(part page.html page.css words.js charts.js timeline.js sections.js live.js main.js)
  braid_data(report/page/${part} share/braid/report/${part})
endforeach()
braid_data(${CHART_JS} share/braid/report/chart.min.js)

braid_library(braid_simulation
  SOURCES simulation/baselines.cpp simulation/figures.cpp simulation/recording.cpp simulation/replay.cpp
          simulation/scenario.cpp simulation/swf.cpp simulation/trace.cpp simulation/usage_trace.cpp
          simulation/virtual_world.cpp
  LINKS braid_common braid_usage_tables braid_global_core braid_local_core
  PRIVATE_LINKS ZLIB::ZLIB)
braid_program(braid-simulate libexec/braid SOURCES simulate_main.cpp LINKS braid_simulation)
