/* Types that the oldest supported Vulkan headers lack. The structures stay incomplete, because
 * wrappers only pass pointers to them. */
#ifndef ZOE_GPU_VULKAN_NEWER_TYPES_H
#define ZOE_GPU_VULKAN_NEWER_TYPES_H

#include <vulkan/vulkan_core.h>

/* C allows a typedef to be repeated only with the same type. So this declares PFN_name if the
 * headers lack it, and otherwise fails to compile if the parameter types differ. */
#define ZOE_VK_DECLARE_PFN(type, name, ...) typedef type(VKAPI_PTR *PFN_##name)(__VA_ARGS__);

#if !defined(VK_ARM_data_graph)
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkDataGraphPipelineSessionARM)
typedef struct VkDataGraphPipelineDispatchInfoARM VkDataGraphPipelineDispatchInfoARM;
#endif
#if !defined(VK_ARM_tensors)
typedef struct VkCopyTensorInfoARM VkCopyTensorInfoARM;
#endif
#if !defined(VK_EXT_custom_resolve)
typedef struct VkBeginCustomResolveInfoEXT VkBeginCustomResolveInfoEXT;
#endif
#if !defined(VK_EXT_device_generated_commands)
typedef struct VkGeneratedCommandsInfoEXT VkGeneratedCommandsInfoEXT;
#endif
#if !defined(VK_EXT_memory_decompression)
typedef struct VkDecompressMemoryInfoEXT VkDecompressMemoryInfoEXT;
typedef VkFlags64 VkMemoryDecompressionMethodFlagsEXT;
#endif
#if !defined(VK_KHR_copy_memory_indirect)
typedef struct VkCopyMemoryIndirectInfoKHR VkCopyMemoryIndirectInfoKHR;
typedef struct VkCopyMemoryToImageIndirectInfoKHR VkCopyMemoryToImageIndirectInfoKHR;
#endif
#if !defined(VK_KHR_present_wait2)
typedef struct VkPresentWait2InfoKHR VkPresentWait2InfoKHR;
#endif
#if !defined(VK_KHR_video_encode_queue)
typedef struct VkVideoEncodeInfoKHR VkVideoEncodeInfoKHR;
#endif
#if !defined(VK_NV_cluster_acceleration_structure)
typedef struct VkClusterAccelerationStructureCommandsInfoNV
    VkClusterAccelerationStructureCommandsInfoNV;
#endif
#if !defined(VK_NV_cooperative_vector)
typedef struct VkConvertCooperativeVectorMatrixInfoNV VkConvertCooperativeVectorMatrixInfoNV;
#endif
#if !defined(VK_NV_cuda_kernel_launch)
typedef struct VkCudaLaunchInfoNV VkCudaLaunchInfoNV;
#endif
#if !defined(VK_NV_partitioned_acceleration_structure)
typedef struct VkBuildPartitionedAccelerationStructureInfoNV
    VkBuildPartitionedAccelerationStructureInfoNV;
#endif
#if !defined(VK_QCOM_tile_shading)
typedef struct VkPerTileBeginInfoQCOM VkPerTileBeginInfoQCOM;
typedef struct VkPerTileEndInfoQCOM VkPerTileEndInfoQCOM;
#endif
#if !defined(VK_KHR_maintenance10) && defined(VK_EXT_fragment_density_map_offset)
typedef VkRenderingEndInfoEXT VkRenderingEndInfoKHR;
#elif !defined(VK_KHR_maintenance10)
typedef struct VkRenderingEndInfoKHR VkRenderingEndInfoKHR;
#endif

#endif
