// Registers the checks for every kernel in the linked tables, as FIELD/BACKEND[/BUILD].OP/CHECK.
#include <gtest/gtest.h>
#include <signal.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <map>

#include "checks.h"
#include "support/cpu_features.h"
#include "support/emulation.h"

namespace limbsmith {
namespace {

using Kernels = std::vector<Kernel>;
using Source = std::function<Kernels()>;
using Check = std::function<void(const Kernels&)>;

// CI must have every tool, because a skip there would pass for a check that was made.
bool InCi() {
  const char* setting = std::getenv("CI");
  return setting && std::strcmp(setting, "true") == 0;
}

bool IsLong() {
  const char* setting = std::getenv("LIMBSMITH_LONG");
  return setting && std::strcmp(setting, "1") == 0 && !RunsEmulated();
}

// A long run leaves out the largest fields, whose every call is long.
size_t Effort(const Kernels& kernels) {
  return IsLong() && BitLength(kernels.at(0).field->modulus()) <= 1000 ? 10 : 1;
}

// Skips or fails the test, unless the CPU or Bochs has the features.
void Require(const std::string& symbol, const std::vector<std::string>& features) {
  if (const auto feature = FeatureToEmulate(features)) {
    if (CanEmulate(features) && !HasEmulator() && InCi())
      FAIL() << symbol << " needs " << *feature << ", and Bochs is not installed";
    if (!CanEmulate(features) || !HasEmulator())
      GTEST_SKIP() << symbol << " needs " << *feature << ", which this CPU lacks";
    SetEmulating(true);
    testing::Test::RecordProperty("emulator", "Bochs");
  }
}

bool HasEnded() { return testing::Test::IsSkipped() || testing::Test::HasFatalFailure(); }

class KernelTest : public testing::Test {
 public:
  explicit KernelTest(std::function<void()> body) : body_(std::move(body)) {}

  void TestBody() override {
    try {
      body_();
    } catch (const Failure& failure) {
      FAIL() << failure.what();
    }
  }

  void TearDown() override { SetEmulating(false); }

 private:
  std::function<void()> body_;
};

void Register(const std::string& suite, const std::string& name, std::function<void()> body) {
  testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [=]() -> KernelTest* { return new KernelTest(body); });
}

// It parses its kernels only when it runs, so that a contract it cannot read fails this test alone.
void Register(const std::string& suite, const std::string& name, Source source, Check check) {
  Register(suite, name, [=] {
    const Kernels kernels = source();
    for (const Kernel& kernel : kernels) {
      if (!HasEnded()) Require(kernel.symbol, kernel.features);
    }
    if (!HasEnded()) check(kernels);
  });
}

void RegisterRing(const ring_table& ring) {
  const std::string build = *ring.build ? std::string("/") + ring.build : "";
  for (const ring_function* row = ring.functions; row < ring.functions + ring.count; ++row) {
    // Bochs calls only by the System V convention.
    if (build == "/win64" && FeatureToEmulate(FeaturesOf(*row))) continue;
    Register(ring.name + ("/" + (row->backend + build)), row->op, [&ring, row] {
      Require(row->backend, FeaturesOf(*row));
      if (!HasEnded()) CheckRing(ring, *row, IsLong() ? 4 : 1);
    });
  }
}

std::string SuiteName(const kernel_table& table, const std::string& backend) {
  return table.name + ("/" + backend) + (*table.build ? std::string("/") + table.build : "");
}

std::string TestName(std::string op) {
  std::replace(op.begin(), op.end(), ':', '_');  // a colon separates GoogleTest's filters
  return op;
}

bool IsWin64(const kernel_table& table) { return std::strcmp(table.build, "win64") == 0; }

void RegisterAbi(const kernel_table& table, const table_kernel& row) {
  const Convention* convention = &NativeConvention();
#ifdef __x86_64__
  if (IsWin64(table)) convention = &Win64Convention();
#endif
  Register(
      SuiteName(table, row.backend), TestName(row.op) + "/abi",
      [&] { return Kernels{ParseKernel(table, row)}; },
      [convention](auto& k) { CheckAbi(k[0], *convention); });
}

using Parsers = std::vector<std::pair<std::string, std::function<Kernel()>>>;

void RegisterBackend(const kernel_table& table, const std::string& backend, const Parsers& ops) {
  const std::string suite = SuiteName(table, backend);
  for (const auto& op : ops) {
    const std::string name = TestName(op.first);
    const Source one = [parse = op.second] { return Kernels{parse()}; };
    Register(suite, name + "/values", one, [](auto& k) { CheckValues(k[0], Effort(k)); });
    Register(suite, name + "/aliasing", one, [](auto& k) { CheckAliasing(k[0], Effort(k)); });
    if (const std::shared_ptr theirs =
            OpenSslOp::Make(table.kind, Number(table.modulus, 0), op.first)) {
      Register(suite, name + "/openssl", one,
               [theirs](auto& k) { CheckAgainstOpenSsl(k[0], *theirs, Effort(k)); });
    }
  }
  // A host's outputs need not be valid inputs, and an unreduced product never is one.
  if (*table.kernels[0].implements) return;
  if (!Field::Make(table.kind, Number(table.modulus, 0))->reduces()) return;
  const Source all = [ops] {
    Kernels kernels;
    for (const auto& op : ops) kernels.push_back(op.second());
    return kernels;
  };
  Register(suite, "bounds_compose", all, CheckBoundsCompose);
  Register(suite, "chain", all, [](auto& kernels) { CheckChain(kernels, Effort(kernels)); });
}

// A dispatching function owes the contract of the back end that the field says it chose.
Kernel ParseDispatcher(const kernel_table& table, const table_dispatcher& dispatcher) {
  const std::string backend = table.chosen_backend();
  for (size_t i = 0; i < table.kernel_count; ++i) {
    const table_kernel& row = table.kernels[i];
    if (row.backend != backend || std::strcmp(row.op, dispatcher.op) != 0) continue;
    Kernel kernel = ParseKernel(table, row);
    if (const auto feature = MissingFeature(kernel.features)) {
      throw Failure("chose back end " + backend + " on a CPU without " + *feature);
    }
    kernel.features.clear();  // the dispatcher runs on any CPU
    kernel.symbol = dispatcher.symbol;
    kernel.function = dispatcher.function;
    for (Argument& argument : kernel.arguments) {
      if (argument.type != Type::kElement) continue;
      if (argument.bytes() > table.element_size) throw Failure("the element type is too small");
      argument.alignment = table.element_alignment;
    }
    return kernel;
  }
  throw Failure("the chosen back end " + backend + " has no " + dispatcher.op);
}

void RegisterTable(const kernel_table& table) {
  std::map<std::string, Parsers> backends;
  for (size_t i = 0; i < table.kernel_count; ++i) {
    const table_kernel& row = table.kernels[i];
    if (row.is_assembly) RegisterAbi(table, row);
    if (IsWin64(table)) continue;  // only the trampoline can call it
    backends[row.backend].emplace_back(row.op, [&] { return ParseKernel(table, row); });
  }
  for (size_t i = 0; i < table.dispatcher_count; ++i) {
    const table_dispatcher& row = table.dispatchers[i];
    backends["api"].emplace_back(row.op, [&] { return ParseDispatcher(table, row); });
  }
  for (const auto& [backend, ops] : backends) RegisterBackend(table, backend, ops);
}

// A kernel that strays onto a guard page ends the program, and brief output names no test.
void NameCrashedTest(int signal_number) {
  if (const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info()) {
    for (const char* text : {"crashed in ", test->test_suite_name(), ".", test->name(), "\n"}) {
      if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
    }
  }
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

TEST(Registration, FoundKernels) {
  EXPECT_FALSE(RegisteredTables().empty() && RingTables().empty()) << "no field was linked in";
}

#ifdef LIMBSMITH_OPENSSL_MISSING
TEST(Registration, CiHasOpenSsl) { EXPECT_FALSE(InCi()) << "libssl-dev is not installed"; }
#endif

}  // namespace
}  // namespace limbsmith

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (int signal_number : {SIGSEGV, SIGBUS, SIGILL}) {
    signal(signal_number, limbsmith::NameCrashedTest);
  }
  for (const kernel_table* table : limbsmith::RegisteredTables()) limbsmith::RegisterTable(*table);
  for (const ring_table* ring : limbsmith::RingTables()) limbsmith::RegisterRing(*ring);
  return RUN_ALL_TESTS();
}
