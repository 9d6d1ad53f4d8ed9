/* Action commands: those that Vulkan forbids between a suspended render pass and its resumption.
 * The tracker needs to know only that one is being recorded; see suspension.c. */
#ifndef ZOE_GPU_VULKAN_ACTIONS_H
#define ZOE_GPU_VULKAN_ACTIONS_H

#include "gpu/vulkan/newer_types.h"

/* X(name, the parameter types after the command buffer), up to Vulkan 1.4.341. It omits the
 * commands that wrap.c tracks, and VK_AMDX_shader_enqueue, whose signatures are provisional. */
/* clang-format off */
#define ZOE_VK_ACTIONS(X) \
    X(vkCmdBeginConditionalRenderingEXT, const VkConditionalRenderingBeginInfoEXT *) \
    X(vkCmdBeginCustomResolveEXT, const VkBeginCustomResolveInfoEXT *) \
    X(vkCmdBeginQuery, VkQueryPool, uint32_t, VkQueryControlFlags) \
    X(vkCmdBeginQueryIndexedEXT, VkQueryPool, uint32_t, VkQueryControlFlags, uint32_t) \
    X(vkCmdBeginVideoCodingKHR, const VkVideoBeginCodingInfoKHR *) \
    X(vkCmdBlitImage, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t, \
        const VkImageBlit *, VkFilter) \
    X(vkCmdBlitImage2, const VkBlitImageInfo2 *) \
    X(vkCmdBlitImage2KHR, const VkBlitImageInfo2 *) \
    X(vkCmdBuildAccelerationStructureNV, const VkAccelerationStructureInfoNV *, VkBuffer, \
        VkDeviceSize, VkBool32, VkAccelerationStructureNV, VkAccelerationStructureNV, VkBuffer, \
        VkDeviceSize) \
    X(vkCmdBuildAccelerationStructuresIndirectKHR, uint32_t, \
        const VkAccelerationStructureBuildGeometryInfoKHR *, const VkDeviceAddress *, \
        const uint32_t *, const uint32_t *const *) \
    X(vkCmdBuildAccelerationStructuresKHR, uint32_t, \
        const VkAccelerationStructureBuildGeometryInfoKHR *, \
        const VkAccelerationStructureBuildRangeInfoKHR *const *) \
    X(vkCmdBuildClusterAccelerationStructureIndirectNV, \
        const VkClusterAccelerationStructureCommandsInfoNV *) \
    X(vkCmdBuildMicromapsEXT, uint32_t, const VkMicromapBuildInfoEXT *) \
    X(vkCmdBuildPartitionedAccelerationStructuresNV, \
        const VkBuildPartitionedAccelerationStructureInfoNV *) \
    X(vkCmdClearAttachments, uint32_t, const VkClearAttachment *, uint32_t, const VkClearRect *) \
    X(vkCmdClearColorImage, VkImage, VkImageLayout, const VkClearColorValue *, uint32_t, \
        const VkImageSubresourceRange *) \
    X(vkCmdClearDepthStencilImage, VkImage, VkImageLayout, const VkClearDepthStencilValue *, \
        uint32_t, const VkImageSubresourceRange *) \
    X(vkCmdControlVideoCodingKHR, const VkVideoCodingControlInfoKHR *) \
    X(vkCmdConvertCooperativeVectorMatrixNV, uint32_t, \
        const VkConvertCooperativeVectorMatrixInfoNV *) \
    X(vkCmdCopyAccelerationStructureKHR, const VkCopyAccelerationStructureInfoKHR *) \
    X(vkCmdCopyAccelerationStructureNV, VkAccelerationStructureNV, VkAccelerationStructureNV, \
        VkCopyAccelerationStructureModeKHR) \
    X(vkCmdCopyAccelerationStructureToMemoryKHR, \
        const VkCopyAccelerationStructureToMemoryInfoKHR *) \
    X(vkCmdCopyBuffer, VkBuffer, VkBuffer, uint32_t, const VkBufferCopy *) \
    X(vkCmdCopyBuffer2, const VkCopyBufferInfo2 *) \
    X(vkCmdCopyBuffer2KHR, const VkCopyBufferInfo2 *) \
    X(vkCmdCopyBufferToImage, VkBuffer, VkImage, VkImageLayout, uint32_t, \
        const VkBufferImageCopy *) \
    X(vkCmdCopyBufferToImage2, const VkCopyBufferToImageInfo2 *) \
    X(vkCmdCopyBufferToImage2KHR, const VkCopyBufferToImageInfo2 *) \
    X(vkCmdCopyImage, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t, \
        const VkImageCopy *) \
    X(vkCmdCopyImage2, const VkCopyImageInfo2 *) \
    X(vkCmdCopyImage2KHR, const VkCopyImageInfo2 *) \
    X(vkCmdCopyImageToBuffer, VkImage, VkImageLayout, VkBuffer, uint32_t, \
        const VkBufferImageCopy *) \
    X(vkCmdCopyImageToBuffer2, const VkCopyImageToBufferInfo2 *) \
    X(vkCmdCopyImageToBuffer2KHR, const VkCopyImageToBufferInfo2 *) \
    X(vkCmdCopyMemoryIndirectKHR, const VkCopyMemoryIndirectInfoKHR *) \
    X(vkCmdCopyMemoryIndirectNV, VkDeviceAddress, uint32_t, uint32_t) \
    X(vkCmdCopyMemoryToAccelerationStructureKHR, \
        const VkCopyMemoryToAccelerationStructureInfoKHR *) \
    X(vkCmdCopyMemoryToImageIndirectKHR, const VkCopyMemoryToImageIndirectInfoKHR *) \
    X(vkCmdCopyMemoryToImageIndirectNV, VkDeviceAddress, uint32_t, uint32_t, VkImage, \
        VkImageLayout, const VkImageSubresourceLayers *) \
    X(vkCmdCopyMemoryToMicromapEXT, const VkCopyMemoryToMicromapInfoEXT *) \
    X(vkCmdCopyMicromapEXT, const VkCopyMicromapInfoEXT *) \
    X(vkCmdCopyMicromapToMemoryEXT, const VkCopyMicromapToMemoryInfoEXT *) \
    X(vkCmdCopyQueryPoolResults, VkQueryPool, uint32_t, uint32_t, VkBuffer, VkDeviceSize, \
        VkDeviceSize, VkQueryResultFlags) \
    X(vkCmdCopyTensorARM, const VkCopyTensorInfoARM *) \
    X(vkCmdCuLaunchKernelNVX, const VkCuLaunchInfoNVX *) \
    X(vkCmdCudaLaunchKernelNV, const VkCudaLaunchInfoNV *) \
    X(vkCmdDecodeVideoKHR, const VkVideoDecodeInfoKHR *) \
    X(vkCmdDecompressMemoryEXT, const VkDecompressMemoryInfoEXT *) \
    X(vkCmdDecompressMemoryIndirectCountEXT, VkMemoryDecompressionMethodFlagsEXT, \
        VkDeviceAddress, VkDeviceAddress, uint32_t, uint32_t) \
    X(vkCmdDecompressMemoryIndirectCountNV, VkDeviceAddress, VkDeviceAddress, uint32_t) \
    X(vkCmdDecompressMemoryNV, uint32_t, const VkDecompressMemoryRegionNV *) \
    X(vkCmdDispatch, uint32_t, uint32_t, uint32_t) \
    X(vkCmdDispatchBase, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t) \
    X(vkCmdDispatchBaseKHR, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t) \
    X(vkCmdDispatchDataGraphARM, VkDataGraphPipelineSessionARM, \
        const VkDataGraphPipelineDispatchInfoARM *) \
    X(vkCmdDispatchIndirect, VkBuffer, VkDeviceSize) \
    X(vkCmdEncodeVideoKHR, const VkVideoEncodeInfoKHR *) \
    X(vkCmdEndConditionalRenderingEXT) \
    X(vkCmdEndQuery, VkQueryPool, uint32_t) \
    X(vkCmdEndQueryIndexedEXT, VkQueryPool, uint32_t, uint32_t) \
    X(vkCmdEndVideoCodingKHR, const VkVideoEndCodingInfoKHR *) \
    X(vkCmdExecuteGeneratedCommandsEXT, VkBool32, const VkGeneratedCommandsInfoEXT *) \
    X(vkCmdExecuteGeneratedCommandsNV, VkBool32, const VkGeneratedCommandsInfoNV *) \
    X(vkCmdFillBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t) \
    X(vkCmdOpticalFlowExecuteNV, VkOpticalFlowSessionNV, const VkOpticalFlowExecuteInfoNV *) \
    X(vkCmdPipelineBarrier, VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags, \
        uint32_t, const VkMemoryBarrier *, uint32_t, const VkBufferMemoryBarrier *, uint32_t, \
        const VkImageMemoryBarrier *) \
    X(vkCmdPipelineBarrier2, const VkDependencyInfo *) \
    X(vkCmdPipelineBarrier2KHR, const VkDependencyInfo *) \
    X(vkCmdPreprocessGeneratedCommandsEXT, const VkGeneratedCommandsInfoEXT *, VkCommandBuffer) \
    X(vkCmdPreprocessGeneratedCommandsNV, const VkGeneratedCommandsInfoNV *) \
    X(vkCmdResetEvent, VkEvent, VkPipelineStageFlags) \
    X(vkCmdResetEvent2, VkEvent, VkPipelineStageFlags2) \
    X(vkCmdResetEvent2KHR, VkEvent, VkPipelineStageFlags2) \
    X(vkCmdResetQueryPool, VkQueryPool, uint32_t, uint32_t) \
    X(vkCmdResolveImage, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t, \
        const VkImageResolve *) \
    X(vkCmdResolveImage2, const VkResolveImageInfo2 *) \
    X(vkCmdResolveImage2KHR, const VkResolveImageInfo2 *) \
    X(vkCmdSetEvent, VkEvent, VkPipelineStageFlags) \
    X(vkCmdSetEvent2, VkEvent, const VkDependencyInfo *) \
    X(vkCmdSetEvent2KHR, VkEvent, const VkDependencyInfo *) \
    X(vkCmdSubpassShadingHUAWEI) \
    X(vkCmdTraceRaysIndirect2KHR, VkDeviceAddress) \
    X(vkCmdTraceRaysIndirectKHR, const VkStridedDeviceAddressRegionKHR *, \
        const VkStridedDeviceAddressRegionKHR *, const VkStridedDeviceAddressRegionKHR *, \
        const VkStridedDeviceAddressRegionKHR *, VkDeviceAddress) \
    X(vkCmdTraceRaysKHR, const VkStridedDeviceAddressRegionKHR *, \
        const VkStridedDeviceAddressRegionKHR *, const VkStridedDeviceAddressRegionKHR *, \
        const VkStridedDeviceAddressRegionKHR *, uint32_t, uint32_t, uint32_t) \
    X(vkCmdTraceRaysNV, VkBuffer, VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, VkBuffer, \
        VkDeviceSize, VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t, uint32_t, \
        uint32_t) \
    X(vkCmdUpdateBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, const void *) \
    X(vkCmdUpdatePipelineIndirectBufferNV, VkPipelineBindPoint, VkPipeline) \
    X(vkCmdWaitEvents, uint32_t, const VkEvent *, VkPipelineStageFlags, VkPipelineStageFlags, \
        uint32_t, const VkMemoryBarrier *, uint32_t, const VkBufferMemoryBarrier *, uint32_t, \
        const VkImageMemoryBarrier *) \
    X(vkCmdWaitEvents2, uint32_t, const VkEvent *, const VkDependencyInfo *) \
    X(vkCmdWaitEvents2KHR, uint32_t, const VkEvent *, const VkDependencyInfo *) \
    X(vkCmdWriteAccelerationStructuresPropertiesKHR, uint32_t, \
        const VkAccelerationStructureKHR *, VkQueryType, VkQueryPool, uint32_t) \
    X(vkCmdWriteAccelerationStructuresPropertiesNV, uint32_t, const VkAccelerationStructureNV *, \
        VkQueryType, VkQueryPool, uint32_t) \
    X(vkCmdWriteBufferMarker2AMD, VkPipelineStageFlags2, VkBuffer, VkDeviceSize, uint32_t) \
    X(vkCmdWriteBufferMarkerAMD, VkPipelineStageFlagBits, VkBuffer, VkDeviceSize, uint32_t) \
    X(vkCmdWriteMicromapsPropertiesEXT, uint32_t, const VkMicromapEXT *, VkQueryType, \
        VkQueryPool, uint32_t) \
    X(vkCmdWriteTimestamp, VkPipelineStageFlagBits, VkQueryPool, uint32_t) \
    X(vkCmdWriteTimestamp2, VkPipelineStageFlags2, VkQueryPool, uint32_t) \
    X(vkCmdWriteTimestamp2KHR, VkPipelineStageFlags2, VkQueryPool, uint32_t)
/* clang-format on */

#define ZOE_VK_ACTION_INDEX(name, ...) ZOE_VK_ACTION_##name,
enum {
    ZOE_VK_ACTIONS(ZOE_VK_ACTION_INDEX) ZOE_VK_ACTION_COUNT
};

/* Any thread may call these. */

/* Returns the wrapper of the command `name` and sets `*index` to its ZOE_VK_ACTION_*, or returns
 * NULL if it is not listed. */
PFN_vkVoidFunction zoe_vk_get_action_wrapper(const char *name, size_t *index);
/* Whether `name` may be an action command, judging by the name alone. */
bool zoe_vk_is_action_name(const char *name);

#endif
