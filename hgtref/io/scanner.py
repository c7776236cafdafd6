"""The compiled Newick scanner: UTF-8 bytes in, flat preorder arrays out.

Positions are byte offsets, and a span is `text[begin:end]`. The scanner stops at the first error
and returns its code and position, from which `newick` builds the message.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import FloatArray, Int32Array, Int64Array
from hgtref._core.jit import nonallocating_kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT

ByteArray = NDArray[np.uint8]

(
    NO_ERROR,
    OPEN_COMMENT,
    OPEN_QUOTE,
    UNCLOSED_CLADE,
    UNOPENED_CLADE,
    TRUNCATED,
    NO_SEMICOLON,
    NO_COMMA,
    NO_NAME,
    BAD_LENGTH,
    BAD_WEIGHT,
    DECIMAL_COMMA,
    UNEXPECTED_CHARACTER,
    TEXT_BEFORE_TREE,
    TOO_MANY_NODES,
    TOO_MANY_TREES,
) = range(16)

# The columns of a tree's weights: `[&W 0.5]`, and a bare `[10]` before the tree.
EXPLICIT_WEIGHT, BARE_WEIGHT = range(2)

# The expected token: a tree, a node, a clade's label, a colon, a length, or one of `,);`.
_TREE, _NODE, _LABEL, _COLON, _LENGTH, _SEPARATOR = range(6)

_OPEN, _CLOSE, _COMMA, _COLON_SIGN, _SEMICOLON, _OPEN_BRACKET, _CLOSE_BRACKET = b"(),:;[]"
_QUOTE, _DOUBLE_QUOTE, _SPACE, _TAB, _LINE_FEED, _RETURN, _HASH = b"'\" \t\n\r#"
_ZERO, _NINE, _POINT, _PLUS, _MINUS, _LOWER_E, _LOWER_N, _LOWER_A = b"09.+-ena"
_SLASH, _EQUALS, _AMPERSAND, _LOWER_W, _LOWER_Z = b"/=&wz"
_LOWER_CASE = 0x20

_ENDS_TOKEN = np.array([byte <= _SPACE or byte in b"(),:;[]" for byte in range(256)])
_MAX_EXACT_POWER = 22
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MAX_EXACT_POWER + 1)])
_MAX_EXACT_INTEGER = 2**53
_MAX_MANTISSA = 10**17  # one more digit still fits in 64 bits
_MAX_EXPONENT = 600  # any larger exponent overflows or underflows too
_MAX_SPLIT_EXPONENT = 270  # Dekker's splitting overflows beyond it
_SPLITTER = 2.0**27 + 1
_FNV_PRIME, _HASH_MASK, _HASH_FOLD = 16777619, 0xFFFFFFFF, 15
# The annotations that hold support in NHX, BEAST, MrBayes and FigTree files.
_SUPPORT_KEYS = np.frombuffer(b"B=posterior=prob=label=support=bootstrap=", np.uint8)


@nonallocating_kernel
def _compute_product_error(left: float, right: float) -> float:
    """Return the rounding error of `left * right` (Dekker's splitting)."""
    left_high = left * _SPLITTER - (left * _SPLITTER - left)
    right_high = right * _SPLITTER - (right * _SPLITTER - right)
    left_low, right_low = left - left_high, right - right_high
    error = left_high * right_high - left * right
    return error + left_high * right_low + left_low * right_high + left_low * right_low


@nonallocating_kernel
def _scale_mantissa(mantissa: int, fraction: float, exponent: int) -> float:
    """Return (mantissa + fraction) × 10^exponent, rounded once, by double-double arithmetic."""
    high = float(mantissa)
    if mantissa < _MAX_EXACT_INTEGER and -_MAX_EXACT_POWER <= exponent <= 0:
        return float(high / _POWERS_OF_TEN[-exponent])  # both operands are exact
    if abs(exponent) > _MAX_SPLIT_EXPONENT:
        return high * 10.0 ** (exponent / 2) * 10.0 ** (exponent / 2) if mantissa else 0.0
    low = float(mantissa - int(high)) + fraction
    while exponent:
        step = min(abs(exponent), _MAX_EXACT_POWER)
        power = _POWERS_OF_TEN[step]
        if exponent > 0:
            high, low = high * power, _compute_product_error(high, power) + low * power
            exponent -= step
        else:
            quotient = high / power
            low = (high - quotient * power - _compute_product_error(quotient, power) + low) / power
            high = quotient
            exponent += step
    return float(high + low)


@nonallocating_kernel
def _parse_number(text: ByteArray, position: int) -> tuple[float, int]:
    """Return the decimal number that starts at `position` and its end, or NaN and `position`."""
    begin, size = position, len(text)
    is_negative = position < size and text[position] == _MINUS
    if is_negative or (position < size and text[position] == _PLUS):
        position += 1
    mantissa, exponent, fraction, weight = 0, 0, 0.0, 1.0
    has_digit = has_point = False
    while position < size:
        digit = np.int64(text[position]) - _ZERO
        if 0 <= digit <= 9:
            has_digit = True
            if mantissa < _MAX_MANTISSA:
                mantissa = int(mantissa * 10 + digit)
                exponent -= has_point
            else:
                weight *= 0.1
                fraction += float(digit) * weight
                exponent += not has_point
        elif text[position] == _POINT and not has_point:
            has_point = True
        else:
            break
        position += 1
    if not has_digit:
        return math.nan, begin
    if position + 1 < size and text[position] | _LOWER_CASE == _LOWER_E:
        sign, explicit_exponent = -1 if text[position + 1] == _MINUS else 1, 0
        next_position = (
            position + 2
            if text[position + 1] == _MINUS or text[position + 1] == _PLUS
            else position + 1
        )
        while next_position < size and _ZERO <= text[next_position] <= _NINE:
            explicit_exponent = min(
                int(explicit_exponent * 10 + np.int64(text[next_position]) - _ZERO), _MAX_EXPONENT
            )
            next_position += 1
            position = next_position
        exponent += sign * explicit_exponent
    value = _scale_mantissa(mantissa, fraction, max(-_MAX_EXPONENT, min(exponent, _MAX_EXPONENT)))
    return -value if is_negative else value, position


@nonallocating_kernel
def _has_decimal_comma(text: ByteArray, position: int) -> bool:
    """Return True if digits, a comma and digits start at `position`, as in `0,25`."""
    position += 1 if text[position] == _MINUS else 0
    while position < len(text) and _ZERO <= text[position] <= _NINE:
        position += 1
    if (
        position + 1 >= len(text)
        or text[position] != _COMMA
        or not _ZERO <= text[position + 1] <= _NINE
    ):
        return False
    end = _parse_number(text, position + 1)[1]
    while end < len(text) and text[end] <= _SPACE:
        end += 1
    if end == len(text) or text[end] == _COMMA or text[end] == _CLOSE:
        return True
    return bool(text[end] == _SEMICOLON)


@nonallocating_kernel
def find_label_end(text: ByteArray, position: int) -> int:
    """Return the end of the label at `position`, or -1 if its quote is not closed on its line.

    An unquoted label may hold spaces, as some programs write them, but does not end with one.
    """
    size, quote = len(text), text[position]
    if quote in (_QUOTE, _DOUBLE_QUOTE):
        position += 1
        while position < size and text[position] != _LINE_FEED and text[position] != _RETURN:
            if text[position] == quote:
                position += 1
                if position == size or text[position] != quote:
                    return position
            position += 1
        return -1
    end = position
    while position < size:
        if not _ENDS_TOKEN[text[position]]:
            end = position + 1
        elif text[position] != _SPACE:
            break
        position += 1
    return end


@nonallocating_kernel
def _parse_last_number(text: ByteArray, position: int) -> tuple[float, int]:
    """Return the last of numbers joined by `/`, and its end. IQ-TREE puts the bootstrap last."""
    value, position = _parse_number(text, position)
    while position < len(text) and text[position] == _SLASH:
        value, position = _parse_number(text, position + 1)
    return value, position


@nonallocating_kernel
def _parse_label_support(text: ByteArray, begin: int, end: int) -> float:
    """Return the support in a clade's label: `95`, IQ-TREE's `80.1/95` or GTDB's `'95:name'`."""
    if text[begin] == _QUOTE or text[begin] == _DOUBLE_QUOTE:
        begin, end = begin + 1, end - 1
    value, position = _parse_last_number(text, begin)
    return value if position == end or text[position] == _COLON_SIGN else math.nan


@nonallocating_kernel
def _parse_annotation_support(text: ByteArray, begin: int) -> float:
    """Return the value if a support key and `=` start at `begin`, or else NaN."""
    position, is_match = begin, True
    for byte in _SUPPORT_KEYS:
        is_match = is_match and position < len(text) and text[position] == byte
        position += 1
        if byte == _EQUALS:
            if is_match:
                is_quoted = position < len(text) and text[position] == _DOUBLE_QUOTE
                return _parse_last_number(text, position + is_quoted)[0]
            position, is_match = begin, True
    return math.nan


@nonallocating_kernel
def scan_comment(text: ByteArray, begin: int) -> tuple[float, int]:
    """Return the support in the comment that starts at `begin`, and its end (-1 if it has none)."""
    support, position = _parse_number(text, begin + 1)
    if position < len(text) and text[position] == _CLOSE_BRACKET:
        return support, position + 1
    support, depth = math.nan, 1
    while position < len(text):
        byte = text[position]
        if byte == _DOUBLE_QUOTE and text[position - 1] == _EQUALS:
            position = max(position, find_label_end(text, position) - 1)
        elif byte == _OPEN_BRACKET:
            depth += 1
        elif byte == _CLOSE_BRACKET:
            depth -= 1
            if depth == 0:
                return support, position + 1
        elif byte in (_AMPERSAND, _COMMA, _COLON_SIGN) and math.isnan(support):
            support = _parse_annotation_support(text, position + 1)
        position += 1
    return support, -1


@nonallocating_kernel
def _store_weight(text: ByteArray, begin: int, follows_tree: bool, weights: FloatArray) -> int:
    """Store any weight in the closed comment at `begin`, and return an error code.

    PHYLIP writes a fraction after each of several tied trees.
    """
    value, position = _parse_number(text, begin + 1)
    if text[position] == _CLOSE_BRACKET:
        if not follows_tree:
            weights[BARE_WEIGHT] = value
        elif 0 < value <= 1:
            weights[EXPLICIT_WEIGHT] = value
    elif text[begin + 1] == _AMPERSAND and text[begin + 2] | _LOWER_CASE == _LOWER_W:
        position = begin + 3
        if _LOWER_A <= text[position] | _LOWER_CASE <= _LOWER_Z:  # another key that starts with W
            return NO_ERROR
        while text[position] <= _SPACE or text[position] == _EQUALS:
            position += 1
        value, position = _parse_number(text, position)
        if text[position] == _SLASH:
            denominator, position = _parse_number(text, position + 1)
            value = value / denominator if denominator > 0 else math.nan
        if not 0 <= value < math.inf or (
            text[position] != _CLOSE_BRACKET and text[position] > _SPACE
        ):
            return BAD_WEIGHT
        weights[EXPLICIT_WEIGHT] = value
    return NO_ERROR


@nonallocating_kernel
def _is_missing_value(text: ByteArray, begin: int, end: int) -> bool:
    """Return True for `NA`, `NaN` or `-nan`, which R and C write for an unknown length."""
    begin += 1 if text[begin] == _MINUS else 0
    if not 2 <= end - begin <= 3 or text[begin] | _LOWER_CASE != _LOWER_N:
        return False
    has_valid_suffix = end - begin == 2 or text[begin + 2] | _LOWER_CASE == _LOWER_N
    return bool(has_valid_suffix and text[begin + 1] | _LOWER_CASE == _LOWER_A)


@nonallocating_kernel
def _find_slot(text: ByteArray, begin: int, end: int, table: Int32Array, spans: Int64Array) -> int:
    """Return a label's slot in the hash table, which holds 1 + its row of `spans`, or 0 if new."""
    digest = 0
    for position in range(begin, end):
        digest = int(((digest ^ np.int64(text[position])) * _FNV_PRIME) & _HASH_MASK)
    slot = (digest ^ (digest >> _HASH_FOLD)) & (len(table) - 1)
    while table[slot]:
        stored_begin = spans[table[slot] - 1, 0]
        if spans[table[slot] - 1, 1] - stored_begin == end - begin:
            match_length = 0
            while (
                match_length < end - begin
                and text[stored_begin + match_length] == text[begin + match_length]
            ):
                match_length += 1
            if match_length == end - begin:
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@nonallocating_kernel
def count_delimiters(text: ByteArray) -> tuple[int, int, int]:
    """Return the numbers of semicolons, commas and opening parentheses."""
    semicolon_count = comma_count = opening_count = 0
    for position in range(len(text)):
        semicolon_count += text[position] == _SEMICOLON
        comma_count += text[position] == _COMMA
        opening_count += text[position] == _OPEN
    return semicolon_count, comma_count, opening_count


@nonallocating_kernel
def scan_newick(
    text: ByteArray,
    start: Int64Array,
    weights: FloatArray,
    parent: Int32Array,
    label: Int32Array,
    length: FloatArray,
    support: FloatArray,
    table: Int32Array,
    spans: Int64Array,
) -> tuple[int, int, int, int]:
    """Fill the arrays of a `Forest`, with each leaf's row of `spans` in place of its taxon.

    `start` and `table` are zeroed and `weights` is NaN; the table's size is a power of two above
    the leaf count. Return the error code, its position, and the counts of trees and labels.
    """
    size = len(text)
    position = tree_count = label_count = node_count = tree_begin = 0
    expected = _TREE
    clade = NO_PARENT  # the innermost open clade, as an index within its tree
    node = 0  # the node that a label, length or comment belongs to
    is_numeric_leaf = False  # whether the latest leaf's label starts with a digit
    latest_leaf = 0
    while position < size:
        byte, end, error_code = text[position], position + 1, NO_ERROR
        if byte <= _SPACE:
            if byte != _SPACE and not _TAB <= byte <= _RETURN:
                error_code = UNEXPECTED_CHARACTER
        elif byte == _OPEN_BRACKET:
            value, end = scan_comment(text, position)
            if end < 0:
                error_code = OPEN_COMMENT
            elif clade == NO_PARENT:
                error_code = _store_weight(text, position, expected != _TREE, weights[tree_count])
            if (
                end >= 0
                and expected > _NODE
                and label[node] == INTERNAL_NODE
                and math.isnan(support[node])
            ):
                support[node] = value
        elif byte == _CLOSE_BRACKET:
            error_code = UNEXPECTED_CHARACTER
        elif expected == _LENGTH:
            length[node], end = _parse_number(text, position)
            if (
                end == position
                or math.isinf(length[node])
                or (end < size and not _ENDS_TOKEN[text[end]])
            ):
                end = find_label_end(text, position)
                error_code = NO_ERROR if _is_missing_value(text, position, end) else BAD_LENGTH
            elif _has_decimal_comma(text, position):
                # After a numbered leaf without a length, `:1,3` is a length and the next leaf.
                is_leaf_next = is_numeric_leaf and math.isnan(length[latest_leaf]) and byte != _ZERO
                error_code = NO_ERROR if is_leaf_next else DECIMAL_COMMA
            expected = _SEPARATOR
        elif expected == _TREE and byte == _HASH:
            while end < size and text[end] != _LINE_FEED and text[end] != _RETURN:
                end += 1
        elif expected == _TREE and byte == _SEMICOLON:
            pass
        elif expected <= _NODE:
            if node_count == len(parent):
                return TOO_MANY_NODES, position, tree_count, label_count
            if tree_count + 1 == len(start):
                return TOO_MANY_TREES, position, tree_count, label_count
            if expected == _TREE:
                tree_begin = position
            node, node_count = node_count, node_count + 1
            parent[node], label[node] = clade, INTERNAL_NODE
            length[node] = support[node] = math.nan
            if byte == _OPEN:
                clade, expected = node - start[tree_count], _NODE
            elif _ENDS_TOKEN[byte]:
                error_code = NO_NAME if expected == _NODE else UNEXPECTED_CHARACTER
            else:
                end = find_label_end(text, position)
                if end < 0:
                    return OPEN_QUOTE, position, tree_count, label_count
                slot = _find_slot(text, position, end, table, spans)
                if not table[slot]:
                    spans[label_count, 0], spans[label_count, 1] = position, end
                    label_count += 1
                    table[slot] = label_count
                label[node], expected = table[slot] - 1, _COLON
                is_numeric_leaf, latest_leaf = _ZERO <= byte <= _NINE, node
        elif byte == _COLON_SIGN:
            if expected == _SEPARATOR:  # old Biopython writes `):support:length`
                is_support = label[node] == INTERNAL_NODE and math.isnan(support[node])
                error_code, support[node] = (
                    NO_ERROR if is_support else UNEXPECTED_CHARACTER,
                    length[node],
                )
            expected = _LENGTH
        elif byte == _SEMICOLON:
            if clade != NO_PARENT:
                return UNCLOSED_CLADE, position, tree_count, label_count
            tree_count += 1
            start[tree_count], expected = node_count, _TREE
        elif byte in (_COMMA, _CLOSE):
            if clade == NO_PARENT:
                error_code = UNOPENED_CLADE
            elif byte == _COMMA:
                expected = _NODE
            else:
                node = start[tree_count] + clade
                clade, expected = parent[node], _LABEL
        elif expected == _LABEL and byte != _OPEN:
            end = find_label_end(text, position)
            if end < 0:
                error_code = OPEN_QUOTE
            elif end == position + 1 and not is_numeric_leaf and _has_decimal_comma(text, position):
                error_code = DECIMAL_COMMA
            else:
                value = _parse_label_support(text, position, end)
                support[node] = support[node] if math.isnan(value) else value
                expected = _COLON
        else:
            error_code = NO_SEMICOLON if clade == NO_PARENT else NO_COMMA
        if error_code != NO_ERROR:
            if expected != _TREE and label[start[tree_count]] != INTERNAL_NODE:  # there was no `(`
                return TEXT_BEFORE_TREE, tree_begin, tree_count, label_count
            return error_code, position, tree_count, label_count
        position = end
    if expected != _TREE:  # a complete last tree may lack its semicolon
        if label[start[tree_count]] != INTERNAL_NODE:
            return TEXT_BEFORE_TREE, tree_begin, tree_count, label_count
        if clade != NO_PARENT or expected == _LENGTH:
            return TRUNCATED, size, tree_count, label_count
        tree_count += 1
        start[tree_count] = node_count
    return NO_ERROR, size, tree_count, label_count
