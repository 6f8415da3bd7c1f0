#include "entrants.h"

#include <cstring>
#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include "mask.h"
#include "options.h"
#include "peer.h"
#include "support/cpu_features.h"

namespace limbsmith {
namespace {

struct Operands {
  Bytes scalar, point;
};

bool CanRun(const curve_row& row) {
  std::istringstream words(row.features);
  const std::vector<std::string> features{std::istream_iterator<std::string>(words), {}};
  return !MissingFeature(features) && !IsAnyMasked(features);
}

Work NewWork(const curve_row& row, const Operands& operands) {
  if (row.library) return LibraryWork(row, operands.scalar, operands.point);
  if (!row.fixed && !row.variable) return {};
  const auto out = std::make_shared<Bytes>(operands.point.size());
  const auto run = [&row, operands, out] {
    row.fixed ? row.fixed(out->data(), operands.scalar.data())
              : row.variable(out->data(), operands.scalar.data(), operands.point.data());
  };
  return {run, out};
}

Work Verification(const curve_row& row, const curve_row& ours) {
  const signed_message& given = *ours.signed_message;
  if (row.library) return LibraryVerification(row, given, ours.scalar_bytes);
  if (!row.verify) return {};
  const auto out = std::make_shared<Bytes>(1);
  const auto run = [&row, &given, out] {
    out->at(0) = row.verify(given.signature, given.hash, given.key, given.key_length);
  };
  return {run, out};
}

const Operands& OperandsOf(const curve_row& ours) {
  static std::map<std::string, Operands> known;
  const auto [found, is_new] = known.try_emplace(ours.curve);
  Operands& operands = found->second;
  if (!is_new) return operands;
  operands = {Bytes(ours.scalar_bytes), Bytes(ours.base, ours.base + ours.point_bytes)};
  std::mt19937 random(1);
  for (uint8_t& byte : operands.scalar) byte = static_cast<uint8_t>(random());
  operands.scalar[0] = 0;  // below the order, which peers treat better
  const Work multiple = NewWork(ours, operands);
  multiple.run();
  operands.point = *multiple.out;
  return operands;
}

Runner RunnerOf(const curve_row& row, const curve_row& ours, const std::string& team) {
  static std::map<const curve_row*, Work> known;
  if (!known.count(&row))
    known[&row] = ours.verify ? Verification(row, ours) : NewWork(row, OperandsOf(ours));
  return {&row, known[&row], team};
}

Entrant EntrantOf(const curve_row& ours) {
  Entrant entrant{RunnerOf(ours, ours, ""), {}, ""};
  bool has_scalar = false;
  for (size_t at = 0; at < curve_row_count; ++at) {
    const curve_row& row = curve_rows[at];
    if (std::strcmp(row.curve, ours.curve) || std::strcmp(row.op, ours.op) || !CanRun(row))
      continue;
    // The rows are in dispatch's order, so the first scalar one is the best.
    if (!row.peer && (has_scalar || !row.is_scalar)) continue;
    has_scalar |= !row.peer;
    const Runner rival = RunnerOf(row, ours, row.peer ? row.peer : kScalar);
    if (rival.work.run) {
      entrant.rivals.push_back(rival);
    } else {
      entrant.missing = rival.team;
    }
  }
  if (ours.unshared) entrant.rivals.push_back(RunnerOf(*ours.unshared, ours, kUnshared));
  return entrant;
}

}  // namespace

std::string Runner::name() const {
  return std::string(row->curve) + "/" + row->op + "/" + row->backend;
}

std::string Entrant::Disagreement() const {
  if (row->verify && work.out->at(0) != 1) return "the signer";
  for (const Runner& rival : rivals) {
    if (!rival.row->is_other_curve && *rival.work.out != *work.out) return rival.name();
  }
  return "";
}

std::vector<Entrant> Entrants(const std::string& filter) {
  std::vector<Entrant> entrants;
  for (size_t at = 0; at < curve_row_count; ++at) {
    const curve_row& row = curve_rows[at];
    if (!row.peer && CanRun(row) && Matches(filter, Runner{&row, {}, ""}.name()))
      entrants.push_back(EntrantOf(row));
  }
  return entrants;
}

}  // namespace limbsmith
