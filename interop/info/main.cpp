// cohort-info: shows what Cohort would use on this machine, in this environment.
#include <cohort/core/runtime/lifecycle.hpp>
#include <cohort/core/runtime/settings_parser.hpp>

#include <iostream>

int main(int argc, char* argv[]) try {
  const std::string_view only = argc == 2 ? argv[1] : "";
  if (only == "--help" || only == "-h" || only == "--cohort-help") {
    std::cout << "Usage: cohort-info [--cohort-FLAG...]   show the spaces, pools and settings\n"
                 "       cohort-info --markdown           list the settings as a table\n\n";
    cohort::detail::print_settings_help(std::cout);
    return 0;
  }
  if (only == "--markdown") {
    cohort::detail::print_settings_table(std::cout);
    return 0;
  }

  const cohort::ScopeGuard guard(argc, argv);
  if (argc > 1) {
    std::cerr << "cohort-info: unknown argument \"" << argv[1] << "\"; try --help\n";
    return 2;
  }
  cohort::print_configuration(std::cout, true);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
