#include "runtime/coordinator/job.hpp"

#include "runtime/agent/descriptors.hpp"
#include "runtime/coordinator/coordinator.hpp"
#include "runtime/coordinator/plan.hpp"
#include "runtime/coordinator/report.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace encore::coordinator {
namespace {

int complain(const std::exception& error, int status) {
  log_line(text("mpirun: ", error.what()));
  return status;
}

int run_to_the_end(const Job& job, Report& report) {
  try {
    return Coordinator(job, plan_job(job), report).run();
  } catch (const agent::LaunchError& error) {
    return complain(error, error.status());
  } catch (const std::exception& error) {
    return complain(error, 1);
  }
}

}  // namespace

int run(const Job& job) {
  int status = 0;
  try {
    agent::occupy_standard_streams();
    Report report(job.report_path, count_ranks(job));
    status = run_to_the_end(job, report);
    report.write(status);
    return status;
  } catch (const std::exception& error) {
    return complain(error, status != 0 ? status : 1);
  }
}

}  // namespace encore::coordinator
