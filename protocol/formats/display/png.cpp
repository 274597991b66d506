#include "protocol/formats/display/png.h"

#include <png.h>

#include "core/base/error.h"
#include "core/inspect/picture.h"
#include "protocol/formats/text/encoder.h"

namespace eindb {

StreamPtr write_png(const Value& value, const EncodeOptions& options) {
    const Expr x = value.to_tensor();
    check_holds_numbers("png", x.dtype());
    const Array pixels = draw_picture(x, options.image);
    const Index channels = pixels.shape()[2];

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.height = static_cast<png_uint_32>(pixels.shape()[0]);
    image.width = static_cast<png_uint_32>(pixels.shape()[1]);
    image.format = channels == 1   ? PNG_FORMAT_GRAY
                   : channels == 3 ? PNG_FORMAT_RGB
                                   : PNG_FORMAT_RGBA;
    image.flags = PNG_IMAGE_FLAG_FAST;

    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    const Buffer file = allocate_buffer(length);
    if (png_image_write_to_memory(&image, file.get(), &length, 0, pixels.data(), 0, nullptr) == 0) {
        fail(ErrorCode::internal, "cannot write a png: {}", std::string_view(image.message));
    }
    return text_stream({reinterpret_cast<const char*>(file.get()), length});
}

}  // namespace eindb
