// OpenSSL's binary fields, as a second oracle and as a peer. Only native builds link it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "field.h"

namespace limbsmith {

class OpenSslOp {
 public:
  // Null if OpenSSL is not linked, or lacks this op or this kind of field.
  static std::unique_ptr<OpenSslOp> Make(const std::string& kind, const Number& modulus,
                                         const std::string& op);
  virtual ~OpenSslOp() = default;

  virtual void SetInputs(const std::vector<Number>& inputs) = 0;
  // With `chained`, each result is the next call's first input. Nothing is converted meanwhile.
  virtual void Run(size_t calls, bool chained) = 0;
  // Of the last run that was not chained.
  virtual Number Result() const = 0;
};

}  // namespace limbsmith
