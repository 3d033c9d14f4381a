braid_library(braid_client
  SOURCES connection.cpp invocation.cpp render_json.cpp render_table.cpp render_why.cpp
          usage_source.cpp commands/analysis.cpp commands/changes.cpp
          commands/jobs.cpp commands/lifecycle.cpp commands/logs.cpp commands/maintenance.cpp
          commands/probe.cpp commands/run.cpp commands/simulate.cpp commands/site.cpp commands/submit.cpp
          commands/top.cpp
          run/course.cpp run/runner.cpp run/terminal.cpp submit/job_options.cpp
          submit/submission.cpp submit/survey.cpp submit/workflow_options.cpp
          supervisor/launcher.cpp supervisor/roster.cpp supervisor/supervisor.cpp
  LINKS braid_common)
braid_program(braid bin SOURCES main.cpp LINKS braid_client)
braid_program(braid-agent libexec/braid/agent SOURCES run/agent_main.cpp LINKS braid_client)
braid_program(braid-supervisor libexec/braid SOURCES supervisor/main.cpp LINKS braid_client)
braid_program(braid-web libexec/braid SOURCES web/main.cpp web/metrics.cpp web/server.cpp LINKS braid_client)
