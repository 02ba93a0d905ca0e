import numpy as np
from onnx import TensorProto, helper, numpy_helper

from paraeval.models import onnx_format


def test_a_model_has_the_bytes_that_the_onnx_package_writes():
    arrays = {
        kind: np.arange(300).reshape(2, 150).astype(kind) for kind in ("float32", "uint8", "int8", "int32", "int64")
    }
    arrays["scalar"] = np.array(0.5, np.float32)
    attributes = {"perm": [0, 200, -1], "axis": -1, "epsilon": 1e-5, "zero": 0}
    opsets = {"": 18, "com.microsoft": 1}

    outside = TensorProto(name="w", dims=(2, 150), data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    outside.external_data.add(key="location", value="memory")
    graph = helper.make_graph(
        [helper.make_node("Op", ["x", "w"], ["y"], domain=domain, **attributes) for domain in opsets],
        "model",
        [helper.make_tensor_value_info("x", TensorProto.INT64, None)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [outside, *(numpy_helper.from_array(array, name) for name, array in arrays.items())],
    )
    imports = [helper.make_opsetid(*entry) for entry in opsets.items()]
    expected = helper.make_model(graph, opset_imports=imports, ir_version=8)

    tensors = [onnx_format.encode_tensor(name, array) for name, array in arrays.items()]
    written = onnx_format.encode_model(
        [onnx_format.encode_node("Op", ["x", "w"], "y", attributes, domain) for domain in opsets],
        [onnx_format.encode_tensor("w", arrays["float32"], {"location": "memory"}), *tensors],
        [onnx_format.encode_value("x", np.int64)],
        [onnx_format.encode_value("y", np.float32)],
        opsets,
    )
    assert written == expected.SerializeToString()
