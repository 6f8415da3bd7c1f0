#include "sampler.h"

#include <algorithm>
#include <cstdlib>

namespace limbsmith {
namespace {

// sqr_n takes any count, but its time and its oracle's grow with it.
constexpr unsigned kMostSquarings = 40;

Number FloorDivide(const Number& a, const Number& b) {
  Number quotient;
  mpz_fdiv_q(quotient.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
  return quotient;
}

}  // namespace

Random::Random(const std::string& name) : state_(gmp_randinit_lc_2exp_size, 128) {
  const char* variation = std::getenv("LIMBSMITH_SEED");
  Number seed = 1;
  for (unsigned char letter : name + (variation ? variation : "")) seed = seed * 263 + letter;
  state_.seed(seed % ((Number(1) << 127) - 1));
}

size_t Random::Below(size_t limit) {
  return Number(state_.get_z_range(static_cast<unsigned long>(limit))).get_ui();
}

Number Random::Between(const Number& low, const Number& high) {
  return low + Number(state_.get_z_range(high - low + 1));
}

Sampler::Sampler(const Kernel& kernel, const Argument& argument, Random& random)
    : field_(kernel.field),
      argument_(argument),
      inverse_scale_(argument.type == Type::kElement ? field_->Invert(kernel.scale) : Number(1)),
      random_(random),
      least_below_{0},
      most_below_{0} {
  if (kernel.op == "sqr_n" && !argument.is_pointer()) {
    argument_.maximum[0] = std::min(argument.maximum[0], Number(kMostSquarings));
  }
  for (size_t i = 0; i < argument_.weights.size(); ++i) {
    least_below_.push_back(least_below_[i] + argument_.minimum[i] * argument_.weights[i]);
    most_below_.push_back(most_below_[i] + argument_.maximum[i] * argument_.weights[i]);
  }
  AddLimbEdges();
  AddValueEdges();
  if (edges_.empty()) throw Failure("argument " + argument.name + " accepts no value");
}

Limbs Sampler::Uniform() {
  Limbs limbs;
  for (size_t i = 0; i < argument_.weights.size(); ++i) {
    limbs.push_back(random_.Between(argument_.minimum[i], argument_.maximum[i]));
  }
  return FitBelow(std::move(limbs));
}

Limbs Sampler::Any() {
  const size_t choice = random_.Below(8);
  if (choice == 0) return edges_[random_.Below(edges_.size())];
  return choice < 4 ? Uniform() : Extreme();
}

std::optional<Limbs> Sampler::Represent(const Number& element) {
  const Number value = field_->Multiply(element, inverse_scale_);
  // Adding the modulus keeps the meaning in both kinds of field.
  Number shifted = value;
  field_->Accumulate(shifted, field_->modulus(), static_cast<unsigned long>(random_.Below(4)));
  for (const Number& candidate : {shifted, value, Number(value - field_->modulus())}) {
    if (auto limbs = Encode(candidate, random_.Below(2))) return limbs;
  }
  return std::nullopt;
}

// From the top down, each limb leaves a rest that the lower limbs can still reach.
std::optional<Limbs> Sampler::Encode(const Number& value, bool redundant) {
  Limbs limbs(argument_.weights.size());
  Number rest = value;
  for (size_t i = limbs.size(); i-- > 0;) {
    const Number& weight = argument_.weights[i];
    const Number low =
        std::max(argument_.minimum[i], Number(-FloorDivide(most_below_[i] - rest, weight)));
    const Number high = std::min(argument_.maximum[i], FloorDivide(rest - least_below_[i], weight));
    if (low > high) return std::nullopt;
    limbs[i] =
        redundant ? random_.Between(low, high) : std::clamp(FloorDivide(rest, weight), low, high);
    rest -= limbs[i] * weight;
  }
  if (argument_.Violation(*field_, limbs)) return std::nullopt;
  return limbs;
}

// Lowers the top limbs no further than `below` demands.
Limbs Sampler::FitBelow(Limbs limbs) const {
  if (!argument_.below) return limbs;
  for (size_t i = limbs.size(); i-- > 0;) {
    const Number room = *argument_.below - 1 - argument_.Value(*field_, limbs);
    if (room >= 0) break;
    limbs[i] += FloorDivide(room, argument_.weights[i]);
    limbs[i] = std::max(limbs[i], argument_.minimum[i]);
  }
  return limbs;
}

Limbs Sampler::Extreme() {
  Limbs limbs;
  // Long runs of one extreme make long carries, so some draws favour one.
  const size_t favourite = random_.Below(4), bias = random_.Below(4);
  for (size_t i = 0; i < argument_.weights.size(); ++i) {
    const Number &low = argument_.minimum[i], &high = argument_.maximum[i];
    const bool is_top = i + 1 == argument_.weights.size();
    Number limb;
    switch (random_.Below(4) < bias ? favourite : random_.Below(8)) {
      case 0:
        limb = high;
        break;
      case 1:
        limb = low;
        break;
      case 2:  // all ones in the limb's own width
        limb = is_top ? high : argument_.weights[i + 1] / argument_.weights[i] - 1;
        break;
      case 3:
        limb = 0;
        break;
      case 4:
        limb = high - random_.Between(0, 40);
        break;
      case 5:
        limb = random_.Between(-40, 40);
        break;
      case 6:
        limb = (Number(1) << random_.Below(argument_.word)) - random_.Between(0, 1);
        break;
      default:
        limb = random_.Between(low, high);
    }
    limbs.push_back(std::clamp(limb, low, high));
  }
  return FitBelow(std::move(limbs));
}

void Sampler::AddLimbEdges() {
  const size_t count = argument_.weights.size();
  const auto mix = [&](auto is_maximal) {
    Limbs limbs;
    for (size_t i = 0; i < count; ++i) {
      limbs.push_back(is_maximal(i) ? argument_.maximum[i] : argument_.minimum[i]);
    }
    AddEdge(FitBelow(limbs));
  };
  AddEdge(FitBelow(argument_.maximum));
  AddEdge(FitBelow(argument_.minimum));
  // Differences of limbs or of blocks peak when one side is all-max and the other all-min.
  for (size_t block : {size_t{1}, (count + 2) / 3, (count + 1) / 2}) {
    for (size_t side : {0, 1}) mix([&](size_t i) { return i / block % 2 == side; });
  }
  mix([&](size_t i) { return i == 0; });
  mix([&](size_t i) { return i + 1 == count; });
}

void Sampler::AddValueEdges() {
  const Number& p = field_->modulus();
  const Number limit = argument_.below.value_or(most_below_.back() + 1);
  const Number whole_words = Number(1) << (argument_.word * argument_.weights.size());
  const Number power = Number(1) << BitLength(p);
  const Limbs centres = {0,         p,     2 * p,       -p,    p / 2,
                         power / 2, power, whole_words, limit, limit / p * p};
  for (const Number& centre : centres) {
    for (int offset : {0, -1, 1, -2}) {
      if (const auto limbs = Encode(centre + offset, false)) AddEdge(*limbs);
    }
  }
  // Other spellings of zero, which is_zero and to_bytes must see through.
  for (const Number& zero : {Number(0), p, Number(2 * p)}) {
    if (const auto limbs = Encode(zero, true)) AddEdge(*limbs);
  }
}

void Sampler::AddEdge(const Limbs& limbs) {
  if (argument_.Violation(*field_, limbs)) return;
  if (std::find(edges_.begin(), edges_.end(), limbs) == edges_.end()) edges_.push_back(limbs);
}

}  // namespace limbsmith
