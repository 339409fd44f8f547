"""Runs cohort-advise on the programs of program.cpp, in the folder where they were built."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ADVISE = os.environ["ADVISE"]
MPIRUN = os.environ.get("MPIRUN", "").split()
PLANTED = "./advisor_planted"
IS_X86 = platform.machine() == "x86_64"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.json = self.folder / "advice.json"
        self.environment = dict(os.environ, TMPDIR=folder.name, COHORT_NUM_THREADS="2", COHORT_INLINE="off")

    def run_command(self, *command, status=0, **settings):
        done = subprocess.run(command, env=dict(self.environment, **settings), capture_output=True, timeout=120)
        self.output, self.report = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, self.report)
        self.assertEqual(list(self.folder.glob("cohort-advise-*")), [])

    def findings(self, path=None):
        kernels = json.loads((path or self.json).read_text(encoding="utf-8"))
        for kernel in kernels:
            self.assertEqual(list(kernel), ["label", "share", "findings"])
        self.shares = [kernel["share"] for kernel in kernels]
        return {kernel["label"]: kernel["findings"] for kernel in kernels}

    def advise(self, *command, **options):
        """Returns each reported kernel's findings, by label."""
        self.run_command(ADVISE, "--json", self.json, *command, **options)
        return self.findings()

    def first_findings(self, *command, **options):
        """The same with only the first of each, on one thread, where a busy machine changes nothing."""
        found = self.advise(*command, COHORT_NUM_THREADS="1", **options)
        return {label: findings[0] if findings else None for label, findings in found.items()}


class Findings(Case):
    def test_clean_kernels_have_none(self):
        clean = ["vector", "sum", "rows_with_remainders", "division_for_each_team", "scan", "copy"]
        for kernel in clean + ["own_exp"] * IS_X86:
            with self.subTest(kernel):
                self.assertEqual(list(self.first_findings(PLANTED, kernel).values()), [None], self.report)
                self.assertNotIn("not judged", self.report)

    def test_each_fault_is_found_and_named(self):
        for kernel, finding, words in [
            ("flattened", "integer_division", "MDRangePolicy"),
            ("iterating", "scalar", "packs"),
            ("std_exp", "library_call", "calls exp for .*\n.*Kokkos::exp"),
            ("std_sin_and_pow", "library_call", "calls (pow and sin|sin and pow) for"),
            ("allocating", "library_call", "operator new"),
            ("fresh_memory", "library_call", "12[89] page faults"),
            ("histogram", "atomic", "ScatterView"),
            ("few_points", "tiny", "fuse"),
        ]:
            with self.subTest(kernel):
                found = self.advise(PLANTED, kernel, COHORT_NUM_THREADS="1")
                self.assertEqual(found[kernel][:1], [finding], self.report)
                self.assertLessEqual(set(found[kernel]), {finding, "scalar"}, self.report)
                self.assertRegex(self.report, words)

    def test_imbalance_and_its_remedy(self):
        self.assertEqual(self.advise(PLANTED, "triangle"), {"triangle": ["imbalance"]}, self.report)
        self.assertRegex(self.report, r" 400 .* 2\.0 +4\d%  triangle\n.*\n.*Schedule<Dynamic>")
        self.assertEqual(self.advise(PLANTED, "dynamic_triangle"), {"dynamic_triangle": []}, self.report)

    def test_unoptimised(self):
        self.assertEqual(self.first_findings("./advisor_unoptimised", "vector"), {"vector": "unoptimised"})
        self.assertIn("without optimisation", self.report)

    @unittest.skipUnless("avx2" in Path("/proc/cpuinfo").read_text(), "needs wider vectors")
    def test_narrow_vectors(self):
        self.assertEqual(self.first_findings("./advisor_baseline", "vector"), {"vector": "unoptimised"})
        self.assertIn("128 bits", self.report)

    def test_a_brief_kernel_is_not_judged(self):
        self.assertEqual(self.first_findings(PLANTED, "iterating@0.002")["iterating"], None)
        self.assertIn("run it for longer", self.report)

    def test_each_finding_has_its_section_in_the_manual(self):
        root = Path(__file__).parents[2]
        source = (root / "interop/advisor/command/findings.cpp").read_text()
        names = set(re.findall(r'Finding\{\s*"(\w+)"', source))
        self.assertEqual(len(names), 7)
        self.assertLessEqual(names, set(re.findall(r"^### `(\w+)`$", (root / "docs/profiling.md").read_text(), re.M)))


class Report(Case):
    def test_covers_nine_tenths_longest_first(self):
        found = self.first_findings(PLANTED, "sum@0", "vector@0.15", "flattened@0.45")
        self.assertEqual(list(found.items()), [("flattened", "integer_division"), ("vector", None)])
        self.assertTrue(0.9 <= sum(self.shares) <= 1, self.shares)
        self.assertRegex(self.report, r"% +\d+ +65536 +[\d.]+ ns +1\.0 +0%  flattened\n")

    def test_labels_stay_text(self):
        label = '"q" \\n %s%n <b>\x1b[2J\t\n温度🔥'
        found = self.advise(PLANTED, b"vector=" + label.encode() + b"\xff\xed\xa0\x80@0.05")
        self.assertIn(label + "\ufffd" * 4, found)
        self.assertIn(r'"q" \n %s%n <b>\x1b[2J\x09\x0a温度🔥\xff\xed\xa0\x80' + "\n", self.report)

    def test_more_labels_than_there_is_room_for(self):
        self.assertIn("(other labels)", self.advise(PLANTED, "many_labels", "flattened@0.1"))

    def test_json_on_the_standard_output(self):
        self.run_command(ADVISE, "--json=-", "--", PLANTED, "iterating@0.02")
        self.assertEqual(json.loads(self.output)[0]["label"], "iterating")


class Programs(Case):
    DIVIDES = {"flattened": "integer_division"}

    def test_stripped_and_in_a_plugin(self):
        for program in ["./advisor_stripped", "./advisor_loader"]:
            with self.subTest(program):
                self.assertEqual(self.first_findings(program, "flattened", "std_exp"),
                                 {**self.DIVIDES, "std_exp": "library_call"}, self.report)
                self.assertIn("calls exp for", self.report)

    def test_on_a_partition(self):
        self.assertIn("integer_division", self.advise(PLANTED, "flattened_and_queued=queued@1")["queued"])

    def test_in_a_graph(self):
        self.assertEqual(self.first_findings(PLANTED, "in_a_graph=flattened"), self.DIVIDES)

    def test_a_sweep_is_not_charged_to_the_sum_that_sets_it_going(self):
        found = self.advise(PLANTED, "in_a_sweep=flattened", COHORT_NUM_THREADS="1")
        self.assertIn("integer_division", found["sweep: flattened"])
        self.assertGreater(self.shares[0], 0.6, self.report)

    def test_forks_execs_and_restarts(self):
        for steps in [["fork"], ["exec"], ["finalize", "initialize"]]:
            with self.subTest(steps):
                self.assertEqual(self.first_findings(PLANTED, "vector@0.15", *steps, "flattened@0.15"),
                                 {**self.DIVIDES, "vector": None})
                self.assertNotIn("not judged", self.report)

    def test_keeps_its_own_signals(self):
        self.assertEqual(self.first_findings(PLANTED, "use_signals", "flattened", "count_signals"), self.DIVIDES)
        self.assertEqual(self.output, "1 1\n")

    def test_system_calls_are_not_interrupted(self):
        self.assertIn("vector", self.advise(PLANTED, "wait_after_kernels"))

    def test_exceptions_inside_a_kernel(self):
        self.assertIn("throwing", self.advise(PLANTED, "throwing"))

    def test_crash(self):
        self.assertEqual(self.first_findings(PLANTED, "flattened", "crash", status=139), self.DIVIDES)
        self.assertIn("killed by signal 11 (Segmentation fault)", self.report)

    def test_exit_without_handlers(self):
        self.assertEqual(self.first_findings(PLANTED, "flattened", "quit", status=3), self.DIVIDES)
        self.assertIn("exited with status 3", self.report)

    def test_ended_from_outside(self):
        with subprocess.Popen([ADVISE, "--json", self.json, PLANTED, "flattened", "hang"],
                              env=dict(self.environment, COHORT_NUM_THREADS="1"),
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertIn("integer_division", self.findings()["flattened"])

    def test_file_gone_before_the_report(self):
        copy = shutil.copy(PLANTED, self.folder)
        self.assertEqual(self.first_findings("sh", "-c", '"$0" flattened; rm "$0"', copy), {"flattened": None})
        self.assertIn(f"The code in {copy} is not judged", self.report)

    def test_without_cohort_or_kernels(self):
        self.assertEqual(self.advise("sh", "-c", "echo $0; exit 7", "--json", status=7), {})
        self.assertEqual(self.output, "--json\n")
        self.assertIn("did not start Cohort", self.report)
        self.assertEqual(self.advise(PLANTED), {})
        self.assertIn("finished no kernel", self.report)

    def test_a_process_that_cannot_reach_the_folder_runs_on(self):
        self.run_command(PLANTED, "vector@0", COHORT_ADVISOR_FOLDER=str(self.folder / "absent"))
        self.assertIn("will not see this process", self.report)

    @unittest.skipUnless(MPIRUN, "needs MPI")
    def test_around_mpirun(self):
        self.assertEqual(self.first_findings(*MPIRUN, "2", PLANTED, "flattened"), self.DIVIDES)
        self.assertIn("2 processes", self.report)

    @unittest.skipUnless(MPIRUN, "needs MPI")
    def test_under_mpirun(self):
        self.run_command(*MPIRUN, "2", ADVISE, "--json", self.json, PLANTED, "flattened", COHORT_NUM_THREADS="1")
        for rank in range(2):
            self.assertIn(f"cohort-advise, rank {rank}:", self.report)
            self.assertIn("integer_division", self.findings(self.folder / f"advice.rank{rank}.json")["flattened"])


class Mistakes(Case):
    def test_each_is_named_before_the_program_runs(self):
        for arguments, status, words in [
            ([], 125, "name a program"),
            (["--json"], 125, "needs the name of a file"),
            (["--jsn", "x", "echo"], 125, "no option --jsn"),
            (["--json", "/no/such/folder/x", "echo"], 125, "cannot write /no/such/folder/x"),
            (["./absent"], 127, "cannot run ./absent: No such file"),
            ([self.folder], 126, "Permission denied"),
        ]:
            with self.subTest(arguments):
                self.run_command(ADVISE, *arguments, status=status)
                self.assertIn(words, self.report)
                self.assertEqual(self.output, "")

    def test_no_temporary_folder(self):
        self.run_command(ADVISE, "echo", status=125, TMPDIR="/no/such/folder")
        self.assertIn("TMPDIR", self.report)

    def test_help(self):
        self.run_command(ADVISE, "--help")
        self.assertIn("Usage: cohort-advise [--json FILE] PROGRAM", self.output)


if __name__ == "__main__":
    unittest.main()
