#include <algorithm>
#include <numeric>

#include "checks.h"
#include "support/oracle.h"

namespace limbsmith {
namespace {

constexpr size_t kSteps = 1500;
constexpr size_t kSlowOpRarity = 16;

bool IsElementInput(const Argument& argument) {
  return argument.type == Type::kElement && argument.is_read();
}

// Variables that hold elements exactly as the kernels left them.
class Machine {
 public:
  Machine(const Kernel& kernel, const Argument& element, size_t variables, Random& random)
      : random_(random), fresh_(kernel, element, random), order_(variables) {
    std::iota(order_.begin(), order_.end(), 0);
    for (; variables > 0; --variables) variables_.push_back(fresh_.Any());
  }

  // Without new values, zeros would soon spread through every variable.
  void Refresh() { variables_[random_.Below(variables_.size())] = fresh_.Any(); }

  void Step(const Kernel& kernel, std::vector<Sampler>& samplers) {
    const size_t count = kernel.arguments.size();
    Operands operands(count);
    Aliasing aliasing = SeparateBuffers(kernel);
    std::vector<size_t> chosen(count, variables_.size());
    size_t outputs = 0;
    for (size_t i = 0; i < count; ++i) {
      const Argument& argument = kernel.arguments[i];
      if (argument.type != Type::kElement) {
        if (argument.is_read()) operands[i] = samplers[i].Any();
        continue;
      }
      chosen[i] = argument.is_written() ? DistinctVariable(outputs++) : AnyVariable();
      aliasing[i] = std::find(chosen.begin(), chosen.end(), chosen[i]) - chosen.begin();
      operands[i] = variables_[chosen[i]];
    }
    const Operands results = CheckedCall(kernel, operands, aliasing);
    for (size_t i = 0; i < count; ++i) {
      const Argument& argument = kernel.arguments[i];
      if (argument.type == Type::kElement && argument.is_written()) {
        variables_[chosen[i]] = results[i];
      }
    }
  }

 private:
  size_t AnyVariable() { return random_.Below(variables_.size()); }

  // One step of a shuffle, so that no two outputs of a call are the same variable.
  size_t DistinctVariable(size_t taken) {
    std::swap(order_[taken], order_[taken + random_.Below(order_.size() - taken)]);
    return order_[taken];
  }

  Random& random_;
  Sampler fresh_;
  std::vector<size_t> order_;
  std::vector<Limbs> variables_;
};

std::optional<std::string> Misfit(const Field& field, const Argument& output,
                                  const Argument& input) {
  if (output.word != input.word || output.words != input.words || output.weights != input.weights) {
    return "the layouts differ";
  }
  for (size_t i = 0; i < input.weights.size(); ++i) {
    if (output.minimum[i] < input.minimum[i] || output.maximum[i] > input.maximum[i]) {
      return "limb " + std::to_string(i) + " may be out of bounds";
    }
  }
  Number limit = output.Value(field, output.maximum) + 1;
  if (output.below) limit = std::min(limit, *output.below);
  if (input.below && limit > *input.below) return "the value may be too large";
  return std::nullopt;
}

}  // namespace

void CheckChain(const std::vector<Kernel>& kernels, size_t effort) {
  Random random(kernels.at(0).symbol + " chain");
  std::vector<std::vector<Sampler>> samplers(kernels.size());
  size_t variables = 6;
  for (size_t i = 0; i < kernels.size(); ++i) {
    variables = std::max(variables, kernels[i].arguments.size());
    for (const Argument& argument : kernels[i].arguments) {
      samplers[i].emplace_back(kernels[i], argument, random);
    }
  }
  const auto& arguments = kernels[0].arguments;
  auto element = std::find_if(arguments.begin(), arguments.end(), IsElementInput);
  if (element == arguments.end()) element = arguments.begin();  // from_bytes has only an output
  Machine machine(kernels[0], *element, variables, random);
  for (size_t step = 0; step < Affordable(kSteps) * effort; ++step) {
    const size_t choice = random.Below(kernels.size());
    const size_t rarity = kSlowOpRarity * Thinning(kernels[choice]);
    if (IsSlow(kernels[choice].op) && random.Below(rarity) != 0) continue;
    if (step % 8 == 0) machine.Refresh();
    machine.Step(kernels[choice], samplers[choice]);
  }
}

void CheckBoundsCompose(const std::vector<Kernel>& kernels) {
  for (const Kernel& producer : kernels) {
    for (const Argument& output : producer.arguments) {
      if (output.type != Type::kElement || !output.is_written()) continue;
      for (const Kernel& consumer : kernels) {
        for (const Argument& input : consumer.arguments) {
          if (!IsElementInput(input)) continue;
          if (const auto misfit = Misfit(*producer.field, output, input)) {
            throw Failure(output.name + " of " + producer.symbol + " does not fit " + input.name +
                          " of " + consumer.symbol + ": " + *misfit);
          }
        }
      }
    }
  }
}

}  // namespace limbsmith
