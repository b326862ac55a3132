    add $0, $1, $6
    adc ${2:Q}, ${2:R}, #0
    vsqrt.f32 $3, $3
    vmov.i32 ${4:q}, #${6:c}
    ldrex $0, $5
done${:uid}:
