\\ The curve is y^2 = x^3 + a x^2 + x modulo p. Side 1 is the curve and side 2 its twist, and
\\ `most` holds each side's largest cofactor. pari.py reads one definition from each pair of braces.

{abilities() = concat(version()[1..3], iferr(ellmodulareqn(3); 1, problem, 0))}

\\ The side that has a point with this x.
{side_of(a, u) = if (issquare(u^3 + a * u^2 + u), 1, 2)}

{model(p, a, side) =
  my(d = 1);
  if (side == 2, until (kronecker(d, p) < 0, d++));
  ellinit([0, a * d, 0, d^2, 0], p)}

\\ Whether a side has a point of order 3, and no room for it.
{has_three(p, a, most) =
  my(roots = if (vecmin(most) < 12, polrootsmod(3 * 'x^4 + 4 * a * 'x^3 + 6 * 'x^2 - 1, p), []));
  sum(i = 1, #roots, most[side_of(a, roots[i])] < 12) > 0}

\\ Whether a side's power of 2 exceeds its cofactor, which SEA's early abort cannot see.
\\ It counts the points of order up to 16, by halving those of order 2.
{has_too_many_twos(p, a, most) =
  my(level = Vec(polrootsmod('x^3 + a * 'x^2 + 'x, p)), points = [1, 1] * (1 + #level), halves);
  for (depth = 2, 4,
    halves = [];
    for (i = 1, #level,
      halves = concat(halves,
        Vec(polrootsmod(('x^2 - 1)^2 - 4 * level[i] * ('x^3 + a * 'x^2 + 'x), p))));
    for (i = 1, #halves, points[side_of(a, halves[i])] += 2);
    if (points[1] > most[1] || points[2] > most[2], return(1));
    level = halves);
  0}

\\ The curve's points, or 0 once SEA finds an odd factor on a side that has no room for one.
\\ SEA all but stalls on a = 6, which has complex multiplication. Over Q, PARI recognises that.
{count_points(p, a, most) =
  my(n);
  if (a == 6, return(p + 1 - ellap(ellinit([0, a, 0, 1, 0]), p)));
  if (p < 2^56 || vecmin(most) >= 12, return(ellcard(model(p, a, 1))));
  if (most[1] < 12, return(ellsea(model(p, a, 1), if (most[2] < 12, -2, 2))));
  n = ellsea(model(p, a, 2), 2);
  if (n, 2 * p + 2 - n, 0)}

\\ The largest prime factor of n, or 0 if its cofactor is too large.
{prime_order(n, most) =
  my(factors = factor(n, most + 1)[, 1], k = factors[#factors]);
  if (k > 2 && n <= k * most && ispseudoprime(k), k, 0)}

\\ [0] if sieved out, [1] if aborted, and else [2, points, prime order, twist's prime order].
{examine(p, a, curve_most, twist_most) =
  my(most = [curve_most, twist_most], n);
  if (has_three(p, a, most) || has_too_many_twos(p, a, most), return([0]));
  n = count_points(p, a, most);
  if (n, [2, n, prime_order(n, most[1]), prime_order(2 * p + 2 - n, most[2])], [1])}

\\ The point of order k with the least x.
{base_point(p, a, k) =
  my(E = model(p, a, 1), u = 0, ys);
  until (#ys && ellmul(E, [Mod(u, p), ys[1]], k) == [0], ys = ellordinate(E, Mod(u++, p)));
  [u, vecmin(lift(ys))]}

{embedding_degree(p, k) = [znorder(Mod(p, k))]}

\\ [1, the degree] or [0, a lower bound], from the small factors of k - 1 alone.
{embedding_bound(p, k) =
  my(bound = 2^20, f = factor(k - 1, bound), g = Mod(p, k), smooth);
  smooth = prod(i = 1, #f~, if (f[i, 1] < bound, f[i, 1]^f[i, 2], 1));
  if (g^smooth == 1, [1, znorder(g, smooth)], [0, bound * znorder(g^((k - 1) / smooth), smooth)])}

{cm_discriminant(p, trace) = [coredisc(trace^2 - 4 * p)]}
