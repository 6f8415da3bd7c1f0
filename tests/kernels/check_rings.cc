// A ring's functions on extreme and random elements, apart and in place, between guard pages.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

#include "checks.h"
#include "ring_oracle.h"

namespace limbsmith {
namespace {

constexpr uint8_t kFiller = 0xa5;

// An element that touches an unmapped page, above it or below it.
class GuardedElement {
 public:
  GuardedElement(const Element& contents, bool is_high)
      : size_(contents.size()), page_(sysconf(_SC_PAGESIZE)), room_((size_ / page_ + 1) * page_) {
    void* mapping = mmap(nullptr, room_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw Failure("cannot map a guarded buffer");
    open_ = static_cast<uint8_t*>(mapping) + page_;
    mprotect(open_, room_, PROT_READ | PROT_WRITE);
    std::memset(open_, kFiller, room_);
    data_ = open_ + (is_high ? room_ - size_ : 0);
    std::copy(contents.begin(), contents.end(), data_);
    shared_.emplace(open_, room_);
  }
  GuardedElement(const GuardedElement&) = delete;
  ~GuardedElement() { munmap(open_ - page_, room_ + 2 * page_); }

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(data_); }

  Element Contents() const {
    const auto filled =
        std::count(open_, data_, kFiller) + std::count(data_ + size_, open_ + room_, kFiller);
    if (filled + size_ != room_) throw Failure("it wrote beside a buffer");
    return {data_, data_ + size_};
  }

 private:
  size_t size_, page_, room_;
  uint8_t *open_, *data_;
  std::optional<SharedMemory> shared_;
};

enum class Pattern { kRandom, kOnes, kLastAlone, kZeros };

// Bytes past the coefficients, and bits above them, are filled too: they must be ignored.
Element Sample(const ring_table& ring, size_t size, Pattern pattern, std::mt19937_64& random) {
  Element bytes(size, pattern == Pattern::kOnes ? 0xff : 0);
  if (pattern == Pattern::kRandom) std::generate(bytes.begin(), bytes.end(), std::ref(random));
  const size_t last = (ring.degree - 1) * (ring.bits == 1 ? 1 : 16);
  if (pattern == Pattern::kLastAlone) bytes[last / 8] = 1 << last % 8;
  return bytes;
}

void CallBy(const ring_table& ring, kernel_function function, const CallArguments& x,
            size_t count) {
#ifdef __x86_64__
  using Word = uintptr_t;
  using Win64 = void __attribute__((ms_abi)) (Word, Word, Word, Word, Word);
  if (std::strcmp(ring.build, "win64") == 0)
    return reinterpret_cast<Win64*>(function)(x[0], x[1], x[2], x[3], x[4]);
#endif
  static_cast<void>(ring);
  CallOrEmulate(function, x, count);
}

// `homes` sends some arguments to the buffers of others.
void CheckCall(const ring_table& ring, const ring_function& row, std::map<char, Element> given,
               const std::map<char, char>& homes, size_t turn) {
  const auto home = [&](char name) { return homes.count(name) ? homes.at(name) : name; };
  const std::string names = row.arguments;
  std::vector<Element> inputs;
  for (char name : std::string("abcd")) inputs.push_back(given[home(name)]);
  std::map<char, Element> wanted;
  std::map<char, GuardedElement> buffers;
  CallArguments arguments{};
  for (size_t at = 0; at < names.size(); ++at) {
    if (names[at] == '_') continue;
    const char own = home(names[at]);
    buffers.try_emplace(own, given[own], (turn + at) % 2);
    arguments[at] = buffers.at(own).address();
    wanted.try_emplace(own, given[own]);
    if (names[at] >= 'r') wanted[own] = RingAnswer(ring, row.op, names[at], inputs);
  }
  CallBy(ring, row.function, arguments, names.size());
  for (const auto& [name, buffer] : buffers) {
    const Element found = buffer.Contents();
    const auto wrong = std::mismatch(found.begin(), found.end(), wanted[name].begin()).first;
    if (wrong == found.end()) continue;
    throw Failure("in case " + std::to_string(turn) + ", the buffer of " + name +
                  " is wrong at byte " + std::to_string(wrong - found.begin()));
  }
}

}  // namespace

void CheckRing(const ring_table& ring, const ring_function& row, size_t effort) {
  std::mt19937_64 random(ring.degree);
  size_t turn = 0;
  const auto check = [&](Pattern matrices, Pattern vectors, const std::map<char, char>& homes) {
    std::map<char, Element> given;
    for (char name : std::string("abcdrs")) {
      const Pattern pattern = name >= 'r' ? Pattern::kRandom : name % 2 ? matrices : vectors;
      given[name] = Sample(ring, row.size, pattern, random);
    }
    CheckCall(ring, row, given, homes, turn++);
  };
  const Pattern any = Pattern::kRandom;
  for (size_t i = 0; i < 2 * effort; ++i) check(any, any, {});
  check(Pattern::kOnes, Pattern::kOnes, {});
  check(Pattern::kLastAlone, any, {});
  check(any, Pattern::kLastAlone, {});
  check(Pattern::kZeros, Pattern::kOnes, {});
  const std::string names = row.arguments;
  for (char input : names) {
    if (input == '_' || input >= 'r') continue;
    check(any, any, {{'r', input}});
    if (names.find('s') != names.npos)
      check(any, any, {{'s', input}, {'r', input == 'a' ? 'c' : 'a'}});
  }
  check(any, any, {{'r', 'a'}, {'b', 'a'}, {'c', 'a'}, {'d', 'a'}});
}

}  // namespace limbsmith
