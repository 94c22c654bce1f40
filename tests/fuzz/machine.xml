<?xml version="1.0" encoding="UTF-8"?>
<topology version="2.0">
 <object type="Machine" os_index="0" cpuset="0xff" complete_cpuset="0xff" nodeset="0x2,0x3" complete_nodeset="0x2,0x3" allowed_cpuset="0x7f" allowed_nodeset="0x2,0x3">
  <object type="Package" os_index="0" cpuset="0x33" complete_cpuset="0x33" nodeset="0x1" complete_nodeset="0x1">
   <object type="NUMANode" os_index="0" cpuset="0x33" complete_cpuset="0x33" nodeset="0x1" complete_nodeset="0x1" local_memory="1048576"/>
   <object type="L3Cache" cpuset="0x33" complete_cpuset="0x33" nodeset="0x1" complete_nodeset="0x1" depth="3">
    <object type="Core" os_index="0" cpuset="0x11" complete_cpuset="0x11" nodeset="0x1" complete_nodeset="0x1">
     <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
     <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x1" complete_nodeset="0x1"/>
    </object>
    <object type="Core" os_index="1" cpuset="0x22" complete_cpuset="0x22" nodeset="0x1" complete_nodeset="0x1">
     <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
     <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x1" complete_nodeset="0x1"/>
    </object>
   </object>
   <object type="PCIDev" pci_busid="0000:a0:00.0" pci_type="0200 [0001:0001] [0001:0001] 00">
    <object type="OSDev" name="eth0.100" osdev_type="2"/>
   </object>
  </object>
  <object type="Package" os_index="1" cpuset="0xcc" complete_cpuset="0xcc" nodeset="0x2" complete_nodeset="0x2">
   <object type="NUMANode" os_index="1" cpuset="0xcc" complete_cpuset="0xcc" nodeset="0x2" complete_nodeset="0x2" local_memory="1048576"/>
   <object type="L3Cache" cpuset="0xcc" complete_cpuset="0xcc" nodeset="0x2" complete_nodeset="0x2" depth="3">
    <object type="Core" os_index="2" cpuset="0x44" complete_cpuset="0x44" nodeset="0x2" complete_nodeset="0x2">
     <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x2" complete_nodeset="0x2"/>
     <object type="PU" os_index="6" cpuset="0x40" complete_cpuset="0x40" nodeset="0x2" complete_nodeset="0x2"/>
    </object>
    <object type="Core" os_index="3" cpuset="0x88" complete_cpuset="0x88" nodeset="0x2" complete_nodeset="0x2">
     <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x2" complete_nodeset="0x2"/>
     <object type="PU" os_index="7" cpuset="0x80" complete_cpuset="0x80" nodeset="0x2" complete_nodeset="0x2"/>
    </object>
   </object>
   <object type="PCIDev" pci_busid="0000:a1:00.0" pci_type="0200 [0001:0001] [0001:0001] 00">
    <object type="OSDev" name="ib0" osdev_type="2"/>
    <object type="OSDev" name="mlx5_0" osdev_type="3"/>
   </object>
   <object type="PCIDev" pci_busid="0000:a2:00.0" pci_type="0200 [0001:0001] [0001:0001] 00">
    <object type="OSDev" name="cuda0" osdev_type="5"/>
   </object>
  </object>
  <object type="Group" cpuset="0x0" complete_cpuset="0x0" nodeset="0x2,0x0" complete_nodeset="0x2,0x0">
   <object type="NUMANode" os_index="33" cpuset="0x0" complete_cpuset="0x0" nodeset="0x2,0x0" complete_nodeset="0x2,0x0" local_memory="1048576"/>
  </object>
  <object type="PCIDev" pci_busid="0000:a9:00.0" pci_type="0200 [0001:0001] [0001:0001] 00">
   <object type="OSDev" name="eth9" osdev_type="2"/>
  </object>
 </object>
 <cpukind cpuset="0x33" forced_efficiency="0"/>
 <cpukind cpuset="0xcc" forced_efficiency="1"/>
</topology>
