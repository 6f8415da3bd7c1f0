"""Sizes past which a description is refused, before any long work starts."""

FILE_BYTES = 64 * 1024
NAME_LENGTH = 64

MIN_BITS = 16
MODULUS_BITS = 8192
INTEGER_BITS = range(64, 16384 + 1)
CARRYLESS_BITS = range(64, 4096 + 1)
FORM_DEGREE = 16  # of a modulus as a polynomial in t
FORM_COEFFICIENT_BITS = 16
POLYNOMIAL_DEGREE = 2048
BINARY_RING_DEGREES = range(64, 131072 + 1)
RING_DEGREES = range(64, 2048 + 1)
RING_COEFFICIENT_BITS = 16
CURVE_BITS = 2048
XTR_BITS = 1024
TOWER_BITS = 2048
EXTENSION_DEGREES = range(2, 5 + 1)
TOWER_DEGREE = 48
TOWER_PRODUCTS = 6000  # in the prime field, of one function
INTERMEDIATE_BITS = 2 * MODULUS_BITS  # of any value inside an expression
EXPRESSION_TOKENS = 8192  # of one number, decomposition, rule or formula
RESTATEMENTS = 4  # of one number, with = between them
NESTING = 32  # of brackets, of operations and of rules

LIMBS = 512
RULE_WAYS = 16
RULE_COEFFICIENT_BITS = 128
POINT_BITS = 32  # of the numerator or denominator of an evaluation point
FORMULA_ARGUMENTS = 16
HOST_FUNCTIONS = 32
BINARY_INSTRUCTIONS = 80_000  # in one kernel of a binary field
EMULATED_INSTRUCTIONS = 15_000  # in an assembly `mul` that has only integer multiplies
LIMB_OPERATIONS = 50_000  # in one back end's kernels, counted as schoolbook would
