"""Write the one-operator graph with which recall multiplies bits by a question: python -m training.kernel"""

import onnx

from langsyne.search.bits import KERNEL_FILE

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
products (uint8[rows, width] ones, int8[width, queries] weights) => (int32[rows, queries] sums) {
    sums = MatMulInteger(ones, weights)
}
"""

if __name__ == "__main__":
    onnx.save(onnx.parser.parse_model(GRAPH), KERNEL_FILE)
